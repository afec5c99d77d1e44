"""Results as Plotly figures, in one theme."""

import lazy_loader

# Each name loads on first use, from the list in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

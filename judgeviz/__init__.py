"""See how LLM judges use a scale, against gold."""

import lazy_loader

# Each name loads on first use, from the list in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.3.0"

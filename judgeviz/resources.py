"""Where the dashboard's own files are: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
DASHBOARD = _PACKAGE / "_dashboard" if (_PACKAGE / "_dashboard").is_dir() else _PACKAGE.parent
APP = DASHBOARD / "app.py"
PAGES = DASHBOARD / "pages"
BUNDLED_STUDY = DASHBOARD / "data" / "reviews"

"""Where judgeviz's own files are: the dashboard's, and its cache."""

import os
from pathlib import Path

import platformdirs

CACHE_VARIABLE = "JUDGEVIZ_CACHE"

# The dashboard is inside the package in a wheel, and beside it in a checkout.
_PACKAGE = Path(__file__).resolve().parent
DASHBOARD = _PACKAGE / "_dashboard" if (_PACKAGE / "_dashboard").is_dir() else _PACKAGE.parent
APP = DASHBOARD / "app.py"
PAGES = DASHBOARD / "pages"
BUNDLED_STUDY = DASHBOARD / "data" / "reviews"


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_path("judgeviz"))

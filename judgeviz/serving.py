"""What the command that starts the dashboard tells it, and who may reach it."""

import ipaddress
import os
from pathlib import Path

# Set when the operator says that anyone who can reach the address may use the dashboard.
OPEN_VARIABLE = "JUDGEVIZ_OPEN"
# The study that the dashboard opens on, in place of the bundled one.
STUDY_VARIABLE = "JUDGEVIZ_STUDY"

NEEDS_SIGN_IN = (
    "judgeviz listens beyond this machine only with sign-in. Set up [auth] in "
    ".streamlit/secrets.toml, or pass --open to let in anyone who can reach it."
)


def is_loopback(address: str | None) -> bool:
    try:
        return address == "localhost" or ipaddress.ip_address(address or "").is_loopback
    except ValueError:
        return False


def declared_open() -> bool:
    return os.environ.get(OPEN_VARIABLE) == "1"


def given_study() -> Path | None:
    return Path(os.environ[STUDY_VARIABLE]) if os.environ.get(STUDY_VARIABLE) else None

"""The public studies: who published each, and which files it is made of."""

import tomllib
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from pydantic import BaseModel

from judgeviz.errors import InputError

PUBLISHER = "https://raw.githubusercontent.com"


class Published(BaseModel):
    """Files that lie together under `path` in a repository, and under `folder` here."""

    repository: str
    commit: str
    path: str
    folder: str
    sha256: dict[str, str]

    def url(self, name: str) -> str:
        place = PurePosixPath(self.repository, self.commit, self.path, name)
        return f"{PUBLISHER}/{quote(str(place))}"


class PublicStudy(BaseModel):
    title: str
    summary: str
    credit: str
    licence: str
    published: list[Published]

    @property
    def home(self) -> str:
        return f"https://github.com/{self.published[0].repository}"

    @property
    def attribution(self) -> str:
        return f"{self.credit} Licence: {self.licence}."


_LISTED = tomllib.loads(Path(__file__).with_name("studies.toml").read_text("utf-8"))
PUBLIC_STUDIES = {name: PublicStudy(**fields) for name, fields in _LISTED.items()}


def public_key(name: str) -> str:
    key = "-".join(name.lower().replace("_", " ").split())
    if key not in PUBLIC_STUDIES:
        raise InputError(f'"{name}" is not a public study. They are {", ".join(PUBLIC_STUDIES)}.')
    return key

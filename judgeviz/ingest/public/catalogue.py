"""The public studies: who published each, and its files, which are always checked."""

import logging
import os
import tomllib
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from pydantic import BaseModel

from judgeviz import progress
from judgeviz.errors import InputError
from judgeviz.resources import cache_folder

PUBLISHER = "https://raw.githubusercontent.com"

MIRROR_VARIABLE = "JUDGEVIZ_MIRROR"
_PATIENCE_SECONDS = 15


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


def fetch_files(study: PublicStudy, mirror: str | os.PathLike[str] | None = None) -> list[Path]:
    """In the catalogue's order. A mirror is a folder or a URL that is laid out as the cache is."""
    source = str(mirror or os.environ.get(MIRROR_VARIABLE, ""))
    wanted = [(published, name) for published in study.published for name in published.sha256]
    paths = []
    for done, (published, name) in enumerate(wanted):
        progress.report(f"Fetching file {done + 1} of {len(wanted)}", done / len(wanted) / 2)
        if source and not source.startswith(("http://", "https://")):
            paths.append(_in_folder(Path(source, published.folder, name), published.sha256[name]))
        else:
            paths.append(_downloaded(published, name, source))
    return paths


def _in_folder(path: Path, sha256: str) -> Path:
    import pooch

    if not path.is_file():
        raise InputError(f"The mirror has no {path}. Copy the file there, or name another mirror.")
    if pooch.file_hash(str(path)) != sha256:
        raise _altered(str(path))
    return path


def _downloaded(published: Published, name: str, mirror: str) -> Path:
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    url = published.url(name)
    if mirror:
        url = f"{mirror.rstrip('/')}/{quote(f'{published.folder}/{name}')}"
    downloader = pooch.HTTPDownloader(timeout=_PATIENCE_SECONDS, chunk_size=2**16)
    folder, sha256 = cache_folder() / published.folder, published.sha256[name]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        return Path(pooch.retrieve(url, sha256, name, folder, downloader=downloader))
    except OSError as why:
        # The address stays out of the message, since a mirror's may hold a password.
        who, reply = "the mirror" if mirror else "its publisher", getattr(why, "response", None)
        cause = (
            f"{who} could not be reached, so this machine may be offline"
            if reply is None
            else f"{who} answered {reply.status_code}"
        )
        raise InputError(
            f"{name} was not downloaded: {cause}. Your own files still open. Try again later, or "
            f"set {MIRROR_VARIABLE} to a folder that holds the study."
        ) from why
    except ValueError as why:
        raise _altered(f"The download of {name}") from why


def _altered(what: str) -> InputError:
    return InputError(f"{what} does not match the published checksum, so it was not used.")

"""The public studies: who published each, and its files, which are always checked."""

import hashlib
import logging
import os
import tarfile
import tomllib
from contextlib import suppress
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from pydantic import BaseModel

from judgeviz import limits, progress
from judgeviz.errors import InputError
from judgeviz.resources import cache_folder
from judgeviz.storage.files import write_whole

PUBLISHER = "https://raw.githubusercontent.com"

MIRROR_VARIABLE = "JUDGEVIZ_MIRROR"
_PATIENCE_SECONDS = 15


class Published(BaseModel):
    """Files that lie together under `path` in a repository, and under `folder` here.

    For a file that is published inside a tar file, `archived` has that file and its name in it.
    """

    repository: str
    commit: str
    path: str
    folder: str
    sha256: dict[str, str]
    archived: dict[str, tuple[str, str]] = {}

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


def chosen_mirror(mirror: str | os.PathLike[str] | None) -> str:
    """A folder or a URL that is laid out as the cache is, or nothing."""
    return str(mirror or os.environ.get(MIRROR_VARIABLE, ""))


def fetch_files(study: PublicStudy, mirror: str) -> list[Path]:
    """In the catalogue's order."""
    wanted = [(published, name) for published in study.published for name in published.sha256]
    paths = []
    for done, (published, name) in enumerate(wanted):
        progress.report(f"Fetching file {done + 1} of {len(wanted)}", done / len(wanted) / 2)
        if mirror:
            paths.append(from_mirror(published, name, mirror))
        elif name in published.archived:
            paths.append(_extracted(published, name))
        else:
            paths.append(download(published, name, published.sha256[name]))
    return paths


def from_mirror(published: Published, name: str, mirror: str, checked: bool = True) -> Path:
    """A file that is not `checked` here is for its reader to check."""
    import pooch

    sha256 = published.sha256[name] if checked else None
    if mirror.startswith(("http://", "https://")):
        return download(published, name, sha256, mirror)
    if not (path := Path(mirror, published.folder, name)).is_file():
        raise InputError(f"The mirror has no {path}. Copy the file there, or name another mirror.")
    if sha256 and pooch.file_hash(str(path)) != sha256:
        raise altered(str(path))
    return path


def download(published: Published, name: str, sha256: str | None = None, mirror: str = "") -> Path:
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    url = published.url(name)
    if mirror:
        url = f"{mirror.rstrip('/')}/{quote(f'{published.folder}/{name}')}"
    downloader = pooch.HTTPDownloader(timeout=_PATIENCE_SECONDS, chunk_size=2**16)
    folder = cache_folder() / published.folder
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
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
        raise altered(f"The download of {name}") from why


def _extracted(published: Published, name: str) -> Path:
    """Only the one member is read, and it is written under our name for it."""
    import pooch

    path, (archive, member) = cache_folder() / published.folder / name, published.archived[name]
    if path.is_file() and pooch.file_hash(str(path)) == published.sha256[name]:
        return path
    packed, content = download(published, archive), b""
    with suppress(tarfile.TarError, KeyError, EOFError, OSError), tarfile.open(packed) as tar:
        content = file.read(limits.FILE_BYTES) if (file := tar.extractfile(member)) else b""
    packed.unlink()
    if hashlib.sha256(content).hexdigest() != published.sha256[name]:
        raise altered(f"The download of {name}")
    write_whole(path, content)
    return path


def altered(what: str) -> InputError:
    return InputError(f"{what} does not match the published checksum, so it was not used.")

"""The largest input that judgeviz accepts."""

import io
import zipfile

from judgeviz.errors import InputError

FILE_BYTES = 1024**3
DECISIONS = 20_000_000
CONDITIONS = 2_000
LEVELS = 1_001


def check_file_size(name: str, size: int) -> None:
    if size > FILE_BYTES:
        raise InputError(
            f"{name} holds {size / 1024**3:.1f} GB, over the limit of 1 GB a file. Split it."
        )


def check_unpacked_size(name: str, content: bytes) -> None:
    if zipfile.is_zipfile(io.BytesIO(content)):
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        check_file_size(f"{name}, unpacked,", sum(member.file_size for member in members))


def check_study_size(decisions: int, conditions: int) -> None:
    if decisions > DECISIONS:
        raise InputError(
            f"{decisions:,} decisions are over the limit of {DECISIONS:,} a study. "
            "Audit a sample of the items."
        )
    if conditions > CONDITIONS:
        raise InputError(
            f"{conditions:,} conditions are over the limit of {CONDITIONS:,} a study. Check that "
            "the judge, variant and criterion columns hold names, not ids or text."
        )

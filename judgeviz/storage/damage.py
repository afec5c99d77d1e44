"""What is wrong with a stored study, named part by part."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import pyarrow as pa
from pydantic import ValidationError

from judgeviz.errors import InputError
from judgeviz.study.notice import Notice
from judgeviz.validation import explain

_FAULTS = (
    FileNotFoundError,
    EOFError,
    RuntimeError,  # How zipfile refuses a method or a password, and json too deep a nest.
    ValueError,
    KeyError,
    TypeError,
    OverflowError,
    zipfile.BadZipFile,
    zlib.error,
    pa.ArrowException,
)


class DamagedStudyError(InputError):
    """`salvageable` says whether the rest of the study can be opened without what is damaged."""

    def __init__(self, cause: str, salvageable: bool = False) -> None:
        remedy = (
            " Restore it from a copy, or open the rest with --salvage (in Python, salvage=True)."
        )
        super().__init__(cause + remedy if salvageable else cause)
        self.cause, self.salvageable = cause, salvageable


@dataclass
class Damage:
    """What is wrong with the study called `study`, gathered so that all of it is named at once."""

    study: str
    faults: list[str] = field(default_factory=list)

    @contextmanager
    def of(self, part: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except _FAULTS as why:
            self.add(part, why)

    def add(self, part: str, why: Exception | str) -> None:
        cause = "it is missing" if isinstance(why, FileNotFoundError) else str(why)
        if isinstance(why, ValidationError):
            cause = explain(why)
        self.faults.append(f"{part} ({cause.partition(chr(10))[0][:120] or 'it ends too soon'})")

    def error(self, salvageable: bool) -> DamagedStudyError:
        what = "is damaged" if salvageable else "is damaged, or is not a study"
        return DamagedStudyError(f"{self.study} {what}: {self._listed}.", salvageable)

    def notice(self) -> Notice:
        return Notice("damaged", f"{self.study} is damaged, and was opened without {self._listed}.")

    @property
    def _listed(self) -> str:
        more = len(self.faults) - 5
        return "; ".join([*self.faults[:5], f"and {more} more"] if more > 0 else self.faults)

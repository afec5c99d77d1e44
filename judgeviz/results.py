"""Results that are computed once, and found again by a digest of what they were computed from.

A result outlives the study that it was made for: when one condition gains a decision, every other
condition's inputs, and so its results, are as they were.
"""

import hashlib
import inspect
import json
import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, get_type_hints
from weakref import WeakKeyDictionary

import cachetools
import numpy as np
import pandas as pd
import pydantic
import scipy

from judgeviz.arrays import Floats

P = ParamSpec("P")
T = TypeVar("T")
Owner = TypeVar("Owner")

_BYTES_IN_MEMORY, _BYTES_AN_ENTRY = 64_000_000, 300
_MOST_OF_A_STUDY = 5_000


class Disk(Protocol):
    def get(self, key: bytes) -> bytes | None: ...

    def put(self, key: bytes, value: bytes) -> None: ...


_disk: Disk | None = None
_digests: WeakKeyDictionary[Any, bytes] = WeakKeyDictionary()
_of_studies: WeakKeyDictionary[Any, Callable[..., Any]] = WeakKeyDictionary()


def keep_on(disk: Disk | None) -> None:
    """From now on, results also outlive this process."""
    global _disk
    _disk = disk


def forget() -> None:
    """What is in memory, so that the same work can be timed or counted again."""
    _memory.clear()
    _of_studies.clear()


def cached(compute: Callable[P, T]) -> Callable[P, T]:
    """For a pure function whose result is numbers: draws, or estimates in lists and dataclasses.
    No name, label or sentence belongs in one, since it may go to disk."""
    name = f"{compute.__module__}.{compute.__qualname__}"

    @cache
    def decoder() -> Callable[[bytes], Any]:
        kind = get_type_hints(compute)["return"]
        return np.frombuffer if kind == Floats else pydantic.TypeAdapter(kind).validate_json

    @wraps(compute)
    def recall(*args: P.args, **kwargs: P.kwargs) -> T:
        key = digest(_code_version(), name, args, kwargs)
        return decoder()(_encoded_result(key, lambda: compute(*args, **kwargs)))

    return recall


def per_study(
    compute: Callable[Concatenate[Owner, P], T],
) -> Callable[Concatenate[Owner, P], T]:
    """For what is put together from numbers, such as findings: it lasts as long as the study that
    is the first argument, and must not refer to it."""
    signature = inspect.signature(compute)

    @wraps(compute)
    def recall(study: Owner, /, *args: P.args, **kwargs: P.kwargs) -> T:
        asked: tuple[object, ...] = args
        if len(args) < len(signature.parameters) - 1:  # Binding is slow, and seldom needed.
            given = signature.bind(study, *args, **kwargs)
            given.apply_defaults()
            asked = *given.args[1:], *given.kwargs.values()
        if study not in _of_studies:
            _of_studies.setdefault(study, memo(cachetools.LRUCache(_MOST_OF_A_STUDY)))
        return _of_studies[study]((compute, *asked), lambda: compute(study, *args, **kwargs))

    return recall


def memo(store: cachetools.Cache[Any, Any]) -> Callable[[Hashable, Callable[[], T]], T]:
    """Makes each key's value once, however many threads ask for it."""
    once = cachetools.cached(store, lambda key, _: key, condition=threading.Condition())
    return once(lambda _, make: make())


def digest(*values: object) -> bytes:
    """Of numbers, text, arrays, containers, dataclasses and whatever has a `digest` of its own."""
    return hashlib.sha256(b"".join(map(_digest, values))).digest()


def _digest(value: Any) -> bytes:
    if value is None or isinstance(value, str | bytes | int | float | np.generic):
        return hashlib.sha256(repr(value).encode(errors="backslashreplace")).digest()
    if isinstance(value, np.ndarray):
        cells = pd.util.hash_array(value, categorize=False) if value.dtype == object else value
        content = hashlib.sha256(np.ascontiguousarray(cells).data).digest()
        return digest(value.dtype.str, repr(value.shape), content)
    if isinstance(value, Mapping):
        return digest("mapping", *value.items())
    if isinstance(value, list | tuple):
        return digest("sequence", *value)
    if hasattr(value, "digest"):
        return value.digest
    if not is_dataclass(value):
        raise TypeError(f"A {type(value).__name__} has no digest.")
    # Those that hold arrays compare by identity, and are worth remembering.
    by_identity = type(value).__eq__ is object.__eq__
    if by_identity and value in _digests:
        return _digests[value]
    of_fields = digest(
        type(value).__name__, *(getattr(value, f.name) for f in fields(value) if f.compare)
    )
    return _digests.setdefault(value, of_fields) if by_identity else of_fields


_memory = cachetools.LRUCache[bytes, bytes](_BYTES_IN_MEMORY, lambda v: len(v) + _BYTES_AN_ENTRY)
_in_memory: Callable[[bytes, Callable[[], bytes]], bytes] = memo(_memory)


def _encoded_result(key: bytes, compute: Callable[[], object]) -> bytes:
    def load() -> bytes:
        if _disk and (stored := _disk.get(key)) is not None:
            return stored
        encoded = _encoded(compute())
        if _disk:
            _disk.put(key, encoded)
        return encoded

    return _in_memory(key, load)


def _encoded(result: object) -> bytes:
    if isinstance(result, np.ndarray):
        return result.astype(float).tobytes()
    return json.dumps(
        result, default=lambda part: part.item() if isinstance(part, np.generic) else vars(part)
    ).encode()


@cache
def _code_version() -> bytes:
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    libraries = np.__version__, scipy.__version__, pd.__version__
    return digest(libraries, *(path.read_bytes() for path in sources))

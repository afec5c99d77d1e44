"""A judge's code: where it comes from, and what it accepts."""

import hashlib
import importlib
import inspect
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from cachetools import LRUCache, cached

from judgeviz.config import CONCURRENCY, ListedFunction, config_path, load_config
from judgeviz.errors import InputError
from judgeviz.judges.function.revision import revision_of, unwrapped
from judgeviz.study.scale import Scale

OPTIONS = ("scale", "temperature", "instructions")
_CODE = re.compile(r"(.+\.py|[A-Za-z_][\w.]*):([A-Za-z_][\w.]*)")
_BY_KEYWORD = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
_ANY_NUMBER = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


@dataclass(frozen=True)
class JudgeFunction:
    """A function that the caller has `given`, or else the one that the operator's config lists
    under `name`. A listed one is imported only when it is needed."""

    name: str
    given: Callable[..., Any] | None = field(default=None, hash=False)
    given_concurrency: int | None = None

    @classmethod
    def of(cls, call: Callable[..., Any], concurrency: int | None = None) -> "JudgeFunction":
        if concurrency is not None and not (isinstance(concurrency, int) and concurrency > 0):
            raise InputError("The concurrency must be a whole number, 1 or more.")
        name = getattr(unwrapped(call), "__name__", "")
        return cls(name if name.isidentifier() else "function", call, concurrency)

    @cached_property
    def call(self) -> Callable[..., Any]:
        if self.given is not None:
            return self.given
        return import_function(self._listed.code, config_path().parent)

    @property
    def concurrency(self) -> int:
        if self.given is not None:
            return self.given_concurrency or CONCURRENCY
        return self._listed.concurrency

    @cached_property
    def accepts(self) -> frozenset[str]:
        """Those of OPTIONS that it names as parameters."""
        return frozenset(OPTIONS) & self._parameters.keys()

    def requires(self, option: str) -> bool:
        return (
            option in self.accepts and self._parameters[option].default is inspect.Parameter.empty
        )

    @property
    def usual_scale(self) -> str:
        """The one that the config or its signature gives. Empty if only its answers can tell."""
        if self.given is None and self._listed.scale:
            return self._listed.scale
        default = self._parameters["scale"].default if "scale" in self.accepts else None
        if isinstance(default, Scale):
            return str(default)
        return "1-5" if self.requires("scale") else ""

    @property
    def usual_instructions(self) -> str:
        """Those that its signature gives."""
        parameter = self._parameters.get("instructions")
        return parameter.default if parameter and isinstance(parameter.default, str) else ""

    @property
    def is_listed(self) -> bool:
        return self.name in load_config().functions

    @cached_property
    def revision(self) -> str:
        return revision_of(self.call)

    @cached_property
    def _parameters(self) -> dict[str, inspect.Parameter]:
        """Those after the item."""
        parameters = list(inspect.signature(self.call).parameters.values())
        needed = [
            p.name
            for p in parameters[1:]
            if p.default is p.empty and p.kind not in _ANY_NUMBER and p.name not in OPTIONS
        ]
        if needed or not parameters:
            raise InputError(
                f"The function {self.name} must take one item, which is a dict of its columns. "
                f"It may also take {', '.join(OPTIONS)}. Any other parameter needs a default."
            )
        return {p.name: p for p in parameters[1:] if p.kind in _BY_KEYWORD}

    @cached_property
    def _listed(self) -> ListedFunction:
        if listed := load_config().functions.get(self.name):
            return listed
        raise InputError(f'The config lists no function "{self.name}" under [functions].')


def names_code(text: str) -> bool:
    return bool(_CODE.fullmatch(text))


def import_function(code: str, folder: Path) -> Callable[..., Any]:
    """`code` is "file.py:function" or "module:function". Either is looked for in `folder`."""
    if not (named := _CODE.fullmatch(code)):
        raise InputError(f'"{code}" does not name a function. Write it as in my_eval.py:judge.')
    place, name = named.groups()
    path = (folder / place).resolve()
    if place.endswith(".py") and not path.is_file():
        raise InputError(f"There is no file {path}.")
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # Its own imports are usually beside it.
    try:
        is_file = place.endswith(".py")
        module = _run(path, path.read_bytes()) if is_file else importlib.import_module(place)
    except (Exception, SystemExit) as why:
        raise InputError(f"{place} could not be imported: {type(why).__name__}: {why}") from why
    function: Any = module
    for part in name.split("."):
        function = getattr(function, part, None)
    if not callable(function):
        raise InputError(f'{place} has no function "{name}".')
    return function


@cached(LRUCache(maxsize=32))
def _run(path: Path, source: bytes) -> ModuleType:
    """Once for each version of the file, since a page asks for it on every redraw."""
    module = ModuleType(f"judgeviz_judge_{hashlib.sha256(bytes(path)).hexdigest()[:8]}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module

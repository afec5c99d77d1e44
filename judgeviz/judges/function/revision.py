"""Whether a judge's function is still the one whose scores a study holds."""

import dis
import hashlib
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType
from typing import Any

_SECRETS = "key|token|secret|password"
SECRET_NAME, _NAME_OF_A_KEY = (
    re.compile(f"(?i){_SECRETS}"),
    re.compile(f"(?i)({_SECRETS})s?(?![a-z])"),
)
_A_KEY, _A_CLOCK = re.compile(r"(?:Bearer )?[^\s,]{20,}"), 1e9


def revision_of(call: Callable[..., Any]) -> str:
    """A digest of its own source and of what it was made with, but not of what it calls."""
    inner = unwrapped(call)
    try:
        source = inspect.getsource(inner)
    except (OSError, TypeError):  # It was typed at a prompt.
        code = getattr(inner, "__code__", None)
        source = repr(code and (code.co_code, _plain(code.co_consts)))
    given = _made_with(call).items()
    if settings := _plain(value for name, value in given if _is_a_setting(name, value)):
        source += repr(settings)
    return hashlib.sha256(source.encode()).hexdigest()[:12]


def unwrapped(call: Callable[..., Any]) -> Any:
    """The function inside a partial or a decorator, or the class of a callable object."""
    inner = inspect.unwrap(call.func if isinstance(call, partial) else call)
    return inner if inspect.isroutine(inner) else type(inner)


def _made_with(call: Callable[..., Any]) -> dict[Any, object]:
    """A partial's arguments, an object's attributes, or a function's defaults and closure. What
    it adds to as it judges, such as a count of its calls, is not among them."""
    if isinstance(call, partial):
        return _made_with(call.func) | dict(enumerate(call.args)) | call.keywords
    call = inspect.unwrap(call)
    if inspect.isfunction(call):
        known = {name: p.default for name, p in inspect.signature(call).parameters.items()}
        with suppress(ValueError):  # One of its variables has no value yet.
            known |= inspect.getclosurevars(call).nonlocals
        functions: list[Callable[..., Any]] = [call]
    else:
        owner = getattr(call, "__self__", call)
        members = [member for base in type(owner).__mro__ for member in vars(base).items()]
        slots = (name for name, member in members if inspect.ismemberdescriptor(member))
        known = {name: getattr(owner, name, None) for name in slots} | getattr(
            owner, "__dict__", {}
        )
        functions = list(_used_by(call.__name__ if inspect.ismethod(call) else "__call__", members))
    changed = {
        name
        for each in functions
        if inspect.isfunction(each)
        for code in _with_inner(each.__code__)
        for name in _counters_in(code)
    }
    # Text may be a prompt, whoever adds to it.
    return {n: value for n, value in known.items() if n not in changed or isinstance(value, str)}


def _used_by(entry: str, members: list[tuple[str, object]]) -> Iterator[Callable[..., Any]]:
    """The methods that judging runs. What any other method adds to is a setting."""
    wanted = [entry]
    for name in wanted:
        for method in (
            inspect.unwrap(m) for n, m in members if n == name and inspect.isfunction(m)
        ):
            yield method
            codes = _with_inner(method.__code__) if inspect.isfunction(method) else ()
            wanted += {used for code in codes for used in code.co_names} - {*wanted}


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _with_inner(inner)


def _counters_in(code: CodeType) -> Iterator[str]:
    """Only `+=` and `-=` count. Any other assignment may be a setting, and to ask a judge again is
    better than to give it another's scores."""
    is_a_sum = False
    for step in dis.get_instructions(code):
        if step.opname.startswith("STORE_"):
            if is_a_sum and step.opname in ("STORE_ATTR", "STORE_DEREF"):
                yield step.argval
            is_a_sum = False
        is_a_sum |= step.opname == "BINARY_OP" and step.argrepr in ("+=", "-=")


def _is_a_setting(name: object, value: object) -> bool:
    """Not a key that may be replaced, or the time at which the judge was made."""
    if isinstance(value, str):
        return not (_NAME_OF_A_KEY.search(str(name)) and _A_KEY.fullmatch(value))
    return not (isinstance(value, float) and value > _A_CLOCK)


def _plain(values: Any) -> list[object]:
    """Any other value prints its address, which differs from run to run."""
    return [value for value in values if isinstance(value, str | int | float)]

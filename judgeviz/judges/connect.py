"""Open the back end that a judge names. Heavy libraries load here, on demand."""

from collections.abc import Callable
from importlib.util import find_spec

from judgeviz.config import load_config
from judgeviz.errors import InputError
from judgeviz.judges.backend import Backend
from judgeviz.judges.function.judge import FunctionJudge
from judgeviz.judges.spec import JudgeSpec

Connect = Callable[[JudgeSpec], Backend]

NEEDS_LOCAL_EXTRA = (
    "Running a model on this machine needs torch, transformers and peft. Install judgeviz with its "
    '`local` extra (pip install ".[local]" in its folder), or use a model server.'
)


def has_local_extra() -> bool:
    return all(find_spec(name) for name in ("torch", "transformers", "peft"))


def require_local_extra() -> None:
    if not has_local_extra():
        raise InputError(NEEDS_LOCAL_EXTRA)


def open_backend(judge: JudgeSpec) -> Backend:
    if judge.function:
        return FunctionJudge(judge, judge.function)
    if judge.server:
        from judgeviz.judges.served.model import ServedModel

        return ServedModel(judge, load_config().server(judge.server))
    require_local_extra()
    from judgeviz.judges.local.model import LocalModel

    return LocalModel(judge)

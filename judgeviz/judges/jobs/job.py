"""A run in the background, as a folder that its worker writes and any dashboard can read.

A worker holds the job's lock for as long as it lives. The system frees the lock however the worker
dies, so no process id is needed to tell a running job from a killed one.
"""

import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from judgeviz.judges.outcome import FirstCall, Outcome
from judgeviz.judges.spec import JudgeSpec, RunSpec
from judgeviz.judges.training.spec import TrainSpec
from judgeviz.storage.files import read_whole, write_whole
from judgeviz.validation import validated, validated_json

Status = Literal["starting", "queued", "running", "done", "cancelled", "failed", "interrupted"]

FORMAT = 4
USUAL_BUDGET = 1000
_SECONDS_TO_START = 60
_ERROR_BYTES = 2000


class CheckOrder(BaseModel):
    """How many calls a check may make, and whether it is a `full` one."""

    budget: int = Field(ge=0)
    full: bool = False

    @classmethod
    def of(cls, budget: int, full: bool) -> "CheckOrder":
        return validated(cls, {"budget": budget, "full": full}, FORMAT, "The check")

    @property
    def for_the_scorecard(self) -> int:
        return self.budget // 2 if self.full else self.budget


class ImproveOrder(BaseModel):
    """How many calls a search for a better prompt may make, and who writes new instructions."""

    budget: int = Field(ge=0)
    writer: JudgeSpec | None = None

    @classmethod
    def of(cls, budget: int, writer: JudgeSpec | None) -> "ImproveOrder":
        return validated(cls, {"budget": budget, "writer": writer}, FORMAT, "The search")


class JobOrder(BaseModel):
    """`study` is a key in the workspace, and `conditions` are the ids that the job adds to.
    With `training`, the adapters that `spec` names are first trained into the folder `adapter`.
    With `check`, `spec` is a check's first round, and with `improve`, the judge to start from."""

    format: int = FORMAT
    study: str
    spec: RunSpec
    conditions: list[str]
    training: TrainSpec | None = None
    adapter: Path | None = None
    check: CheckOrder | None = None
    improve: ImproveOrder | None = None

    @property
    def worker(self) -> str:
        """The module that carries it out."""
        if self.improve:
            return "judgeviz.improving.worker"
        return "judgeviz.checking.worker" if self.check else "judgeviz.judges.jobs.worker"


class State(BaseModel):
    status: Status
    doing: str = ""
    done: int = 0
    total: int = 0
    seconds_left: float | None = None
    training: bool = False
    error: str = ""
    first_call: FirstCall | None = None
    outcome: Outcome | None = None

    @property
    def active(self) -> bool:
        return self.status in ("starting", "queued", "running")


@dataclass(frozen=True)
class Job:
    folder: Path

    @classmethod
    def create(cls, folder: Path, order: JobOrder) -> "Job":
        folder.mkdir(parents=True)
        job = cls(folder)
        job.record(State(status="starting"))
        job._clear_error()
        write_whole(folder / "order.json", order.model_dump_json(indent=1).encode())
        return job

    @cached_property
    def order(self) -> JobOrder:
        return validated_json(
            JobOrder, read_whole(self.folder / "order.json"), FORMAT, f"The job {self.folder.name}"
        )

    @property
    def lock(self) -> FileLock:
        return FileLock(self.folder / "worker.lock")

    @property
    def cancelled(self) -> bool:
        return (self.folder / "cancel").exists()

    @property
    def place_in_queue(self) -> tuple[int, str]:
        ticket = self.folder / "ticket"
        return (ticket.stat().st_mtime_ns if ticket.exists() else 0), self.folder.name

    def state(self) -> State:
        alive, path = self._alive(), self.folder / "state.json"
        state = State.model_validate_json(read_whole(path))
        if alive or not state.active:
            return state
        error = read_whole(self.folder / "error").decode(errors="replace").strip()
        recent = time.time() - path.stat().st_mtime < _SECONDS_TO_START
        if state.status == "starting" and recent and not (error or self.cancelled):
            return state
        status = "failed" if error else "cancelled" if self.cancelled else "interrupted"
        return state.model_copy(update={"status": status, "error": error})

    def start(self) -> subprocess.Popen[bytes]:
        """Start or resume. The worker has a session of its own, so it outlives the dashboard."""
        (self.folder / "cancel").unlink(missing_ok=True)
        self._clear_error()
        state = self.state()
        anew = {"done": 0, "total": 0} if state.status == "done" else {}  # It is a retry.
        self.record(
            state.model_copy(update={"status": "starting", "error": "", "outcome": None} | anew)
        )
        (self.folder / "ticket").touch()
        with (self.folder / "worker.log").open("wb") as log:
            return subprocess.Popen(
                [sys.executable, "-m", self.order.worker, self.folder],
                # torch's threads would spin while they wait for a core that the dashboard has.
                env={"OMP_WAIT_POLICY": "PASSIVE"} | os.environ,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def cancel(self) -> None:
        (self.folder / "cancel").touch()

    def remove(self) -> None:
        shutil.rmtree(self.folder)

    def record(self, state: State) -> None:
        write_whole(self.folder / "state.json", state.model_dump_json().encode())

    def record_error(self, message: str) -> None:
        # Over bytes that were set aside for it, since the error may be a full disk.
        with (self.folder / "error").open("r+b") as file:
            file.write(message.encode()[:_ERROR_BYTES])

    def _clear_error(self) -> None:
        write_whole(self.folder / "error", b" " * _ERROR_BYTES)

    def _alive(self) -> bool:
        try:
            with self.lock.acquire(timeout=0.05, poll_interval=0.01):
                return False
        except Timeout:
            return True

"""The guide to watching, run as it is written: on its files, a real PostgreSQL and a real MLflow.

PostgreSQL's programs are found on PATH, or in the folder that POSTGRES_BIN names. MLFLOW_PYTHON
names a Python that has MLflow.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pytest

import judgeviz
from judgeviz.storage.store import StudyFolder
from judgeviz.study.review import AcceptedChange, Review
from tests.support.commands import command
from tests.support.traffic import Period, traffic

ROOT = Path(__file__).parents[1]
GUIDE = (ROOT / "docs" / "watching.md").read_text("utf-8")
DAYS = ["2026-03-02", "2026-03-03"]
LOG_TRACES = """
import sys
import mlflow, pandas as pd
from mlflow.entities import AssessmentSource, Feedback

mlflow.set_experiment("support")
for row in pd.read_csv(sys.argv[1], parse_dates=["time"]).itertuples():
    at = row.time.value
    span = mlflow.start_span_no_context("answer", inputs=row.item, start_time_ns=at)
    span.end(outputs=row.response, end_time_ns=at + 1000)
    for kind, name, value in (("LLM_JUDGE", "mine", row.score), ("HUMAN", "kim", row.gold)):
        source = AssessmentSource(source_type=kind, source_id=name)
        feedback = Feedback("quality", value, source=source, create_time_ms=at // 10**6)
        mlflow.log_assessment(span.trace_id, feedback)
"""


def blocks(language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", GUIDE)


def job_with(words):
    (job,) = (block for block in blocks("bash") if words in block)
    return job


def two_days():
    """On the second, the judge scores a level and a half higher."""
    days = [Period(items=32, labels=32), Period(rise=1.5, items=32, labels=32)]
    table = traffic(0, days)
    return table.assign(response="The answer to " + table["item"])


def watch(job, folder, variables):
    """Run the job on each day. The second fails, until its change is accepted."""
    variables = variables | {"PATH": f"{variables['PATH']}:{Path(sys.executable).parent}"}
    run = partial(subprocess.run, ["bash", "-c", job], cwd=folder, capture_output=True, text=True)
    first, second = (run(env=variables | {"DAY": day}) for day in DAYS)
    assert (first.returncode, second.returncode) == (0, 1), first.stderr + second.stderr
    assert "higher since 3 March 2026" in second.stderr
    study = judgeviz.read_study(folder / "support")
    assert (len(study.decisions), len(study.gold)) == (64, 64)

    change = AcceptedChange(judge="mine", criterion=study.criteria[0] or "", since=DAYS[1])
    StudyFolder(folder / "support").change_review(lambda _: Review(accepted_changes=[change]))
    assert command("audit", folder / "support", "--fail-on", "time").status == 0


@pytest.mark.parametrize("example", blocks("console"), ids=lambda example: example.split()[4])
def test_the_guide_shows_real_output(example, monkeypatch):
    monkeypatch.chdir(ROOT / "tests" / "data" / "studies")
    typed, shown = example.split("\n", 1)
    ended = command(*typed.split()[2:])
    assert shown in ended.out + ended.err


@pytest.fixture
def postgres(missing):
    """The variables that reach a new server, which listens only on a socket in its own folder."""
    path = os.pathsep.join(filter(None, [os.environ.get("POSTGRES_BIN"), os.environ["PATH"]]))
    if not shutil.which("initdb", path=path):
        missing("PostgreSQL's initdb is not on PATH, nor in POSTGRES_BIN")
    # PostgreSQL refuses to run as root, and another user cannot enter pytest's folders.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        variables = {k: v for k, v in os.environ.items() if not k.startswith("PG")}
        variables |= {"PATH": path, "PGHOST": folder, "PGDATA": f"{folder}/data", "PGTZ": "UTC"}
        variables |= {"PGUSER": "postgres", "PGDATABASE": "postgres"}
        run = partial(subprocess.run, env=variables, user=user, cwd=folder, check=True)
        run(["initdb", "--no-sync", "--auth=trust", "--username=postgres"], capture_output=True)
        run(["pg_ctl", "start", "-s", "-l", "log", "-o", f"-h '' -k {folder}"])
        try:
            yield variables
        finally:
            run(["pg_ctl", "stop", "-s", "-m", "immediate"])


@pytest.mark.slow
def test_a_daily_job_on_postgresql(postgres, tmp_path):
    create = """create table judgements (id text, judged_at timestamptz, judge text,
                score numeric, human_score numeric, response text)"""
    subprocess.run(
        ["psql", "-q", "-c", create, "-c", r"\copy judgements from pstdin csv"],
        input=two_days().to_csv(index=False, header=False).encode(),
        env=postgres,
        check=True,
    )
    watch(job_with("psql"), tmp_path, postgres)


@pytest.mark.slow
def test_a_daily_job_on_mlflow(missing, tmp_path):
    if not (python := os.environ.get("MLFLOW_PYTHON")):
        missing("MLFLOW_PYTHON does not name a Python that has MLflow")
    variables = os.environ | {
        "PATH": f"{Path(python).parent}:{os.environ['PATH']}",
        "MLFLOW_TRACKING_URI": f"sqlite:///{tmp_path}/mlflow.db",
        "MLFLOW_ENABLE_ASYNC_TRACE_LOGGING": "false",
        "MLFLOW_DISABLE_TELEMETRY": "true",
    }
    two_days().to_csv(tmp_path / "days.csv", index=False)
    subprocess.run([python, "-c", LOG_TRACES, "days.csv"], cwd=tmp_path, env=variables, check=True)
    (tmp_path / "export_traces.py").write_text(blocks("python")[0])
    watch(job_with("export_traces.py"), tmp_path, variables)

"""On any uneven study, each command, result and chart works or says what is missing."""

import re

import pytest
from plotly.graph_objects import Figure

import judgeviz
from judgeviz import charts
from tests.support.commands import command
from tests.support.uneven import diagnosis_tables, seeds, uneven_study, unwritten_values

TABLES = " ".join(f"--table {name}" for name in diagnosis_tables())
TOPICS = ["alignment", "range", "utilization", "self-agreement", "noise"]

# These have an answer for every study.
ALWAYS = [
    "audit {study}",
    "audit {study} --all",
    "audit {study} --json",
    "audit {study} --html {folder}/report.html --item-text",
    f"diagnose {{study}} {TABLES}",
    f"diagnose {{study}} --json {TABLES}",
    "diagnose {study}",
    "compare {study} {later}",
    "compare {study} {later} --json",
]
# These may need something that the study lacks.
WHERE_POSSIBLE = [
    "audit {study} --by topic",
    "tune {study} --out {folder}/recipe.json",
    "apply {folder}/recipe.json {later} --expect-change --out {folder}/applied.csv",
    "tune {study} --json --price acme=1 --price zephyr=3 --cheapest balanced_accuracy>=0.6",
    "systems {study}",
    "systems {study} --json",
    "mean {study}",
    "mean {study} --json --by system",
    "sample {study} --items 3 --out {folder}/sheet.csv",
]
LIBRARY = {
    "audit": lambda study: judgeviz.audit(study),
    "one slice": lambda study: judgeviz.audit(study.where("topic", ["travel"])),
    "systems": lambda study: judgeviz.rank_systems(study),
    "confusion": lambda study: charts.confusion_chart(study, study.conditions[-1]),
    "distributions": lambda study: charts.distribution_chart(study),
    "common grid": lambda study: charts.distribution_chart(study, on_grid=True),
    "forest": lambda study: charts.forest_chart(judgeviz.diagnose(study).between()),
    "grid": lambda study: charts.grid_chart(judgeviz.audit(study)),
    "ranking": lambda study: charts.ranking_chart(judgeviz.audit(study), study.criteria[0]),
} | {topic: lambda study, topic=topic: charts.study_chart(study, topic) for topic in TOPICS}


@pytest.fixture(scope="module", params=seeds(6))
def paths(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("uneven")
    study, later = (uneven_study(request.param, month).save(folder) for month in (0, 1))
    return {"folder": folder, "study": study, "later": later}


@pytest.fixture(scope="module")
def study(paths):
    return judgeviz.read_study(paths["study"])


@pytest.mark.parametrize("line", ALWAYS + WHERE_POSSIBLE, ids=lambda line: line[:40])
def test_a_command_works_or_says_what_is_missing(paths, line):
    ended = command(*(word.format(**paths) for word in line.split()))
    if ended.status == 2 and line not in ALWAYS:
        assert re.search(r"^judgeviz: (\S+ ){4}", ended.err, re.MULTILINE), ended.err
    elif "--json" in line:
        assert ended.json()
    else:
        assert ended.status == 0, ended.err
    assert not unwritten_values(ended.out + ended.err)


@pytest.mark.parametrize("view", LIBRARY)
def test_a_result_or_chart_works_or_says_what_is_missing(study, view):
    try:
        result = LIBRARY[view](study)
    except judgeviz.InputError as missing:
        said = str(missing)
    else:
        said = result.to_json() if isinstance(result, Figure) else repr(result)
    assert said
    assert not unwritten_values(said)

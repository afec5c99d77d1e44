"""Server time for a control change on the bundled study. Each change is made for the first time,
so nothing is cached but what opening the page cached."""

import os
import statistics
import tempfile
from collections.abc import Callable, Iterator
from functools import partial

from streamlit.testing.v1 import AppTest

import judgeviz
from benchmarks.timing import report, seconds
from judgeviz import resources
from judgeviz.charts.pictures import TITLES

Change = tuple[str, Callable[[], object]]


def overview(app: AppTest) -> Iterator[Change]:
    for condition in app.selectbox("condition").options[1::5]:
        yield "pick another judge", app.selectbox("condition").select(condition).run
    app.selectbox("condition").select_index(0).run()
    app.selectbox("slice").select("category").run()
    for value in app.multiselect("value").options:
        yield "a new slice", app.multiselect("value").set_value([value]).run
    app.multiselect("value").set_value([]).run()
    for judge in app.multiselect("judge").options:
        yield "add a judge", app.multiselect("judge").select(judge).run
    for scale in app.multiselect("scale").options:
        yield "add a scale", app.multiselect("scale").select(scale).run


def distributions(app: AppTest) -> Iterator[Change]:
    for levels in ("Common grid", "As scored"):
        yield "change the levels", app.button_group("levels").set_value(levels).run
    for condition in app.selectbox("condition").options[1::7]:
        yield "look at a condition", app.selectbox("condition").select(condition).run


def pictures() -> None:
    """On a study whose audit is measured, as it is once the Overview has opened."""
    study = judgeviz.read_study(resources.BUNDLED_STUDY)
    judgeviz.audit(study)
    for topic in TITLES:
        spent = seconds(partial(judgeviz.charts.study_chart, study, topic))
        report(f"the picture of {topic}: {spent:.2f} s", "1 s", spent < 1)


def main() -> None:
    app = AppTest.from_file(str(resources.APP), default_timeout=120)
    print(f"First load, with imports and every interval: {seconds(app.run):.1f} s")
    for page, changes in (("overview", overview), ("distributions", distributions)):
        app.switch_page(f"pages/{page}.py").run()
        times: dict[str, list[float]] = {}
        for name, change in changes(app):
            times.setdefault(name, []).append(1000 * seconds(change))
            if app.exception:
                raise RuntimeError(app.exception[0].message)
        for name, spent in times.items():
            figure = (
                f"{page}, {name}: median {statistics.median(spent):.0f} ms, "
                f"worst {max(spent):.0f} ms"
            )
            target = 700 if name == "a new slice" else 300
            report(figure, f"{target} ms", max(spent) <= target)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as workspace:
        os.environ["JUDGEVIZ_WORKSPACE"] = workspace
        os.environ["JUDGEVIZ_CACHE"] = workspace
        main()
        pictures()

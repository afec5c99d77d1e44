"""In Chromium: the Errors page on 10,000 items with text and 20 columns, and the next item to label
in a study of 100,000. Each is timed from the action until the page shows its result."""

import statistics
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.timing import report, seconds
from judgeviz.storage.workspace import Workspace
from judgeviz.study.study import Study
from tests.support.loopback import chromium, dashboard
from tests.support.swayed import Responses

_AT_REST = '[data-test-script-state="notRunning"]'


def with_columns(study: Study) -> Study:
    numbers = study.items.index.astype(int)
    more = {
        f"column {n}": numbers * (n + 7) % (3 + 4 * n) for n in range(20 - study.items.shape[1])
    }
    return replace(study, name="Errors", items=study.items.assign(**more))


def changed(page: Page, shown: str, act: Callable[[], object]) -> float:
    before = page.locator(shown).last.inner_text()

    def wait() -> None:
        act()
        page.wait_for_function(
            "([shown, before]) => ![before, "
            "undefined].includes([...document.querySelectorAll(shown)].pop()?.innerText)",
            arg=[shown, before],
        )

    spent = seconds(wait)
    page.wait_for_selector(_AT_REST)
    page.wait_for_timeout(300)
    return spent


def errors(page: Page, url: str) -> None:
    page.goto(f"{url}/errors?study=Errors&condition=fair")
    page.wait_for_selector(f"{_AT_REST} .jv-reader")
    times = []
    for judge in ("wordy", "dressy", "patchy"):
        page.get_by_role("combobox", name="Condition").click()
        times.append(changed(page, ".jv-reader", page.get_by_role("option", name=judge).click))
    for part in ("Where it fails", "Doubtful gold", "Wrong items"):
        times.append(changed(page, ".jv-reader", page.get_by_role("radio", name=part).click))
    figure = f"Errors: median {statistics.median(times):.2f} s, worst {max(times):.2f} s"
    report(figure, "1 s", max(times) < 1)


def label(page: Page, url: str) -> None:
    page.goto(f"{url}/label?study=Label")
    page.get_by_label("Your name").fill("rater")
    page.keyboard.press("Enter")
    page.wait_for_selector(f"{_AT_REST} [data-place]")
    rate = partial(page.keyboard.press, "3")
    times = [1000 * changed(page, "[data-testid=stMain]", rate) for _ in range(40)]
    expect(page.get_by_text("You have saved 40 ratings")).to_be_visible()
    figure = f"The next item: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms"
    report(figure, "300 ms", max(times) < 300)


def main(folder: Path) -> None:
    Workspace(folder).save(with_columns(Responses(0, items=10_000).graded()))
    large = Responses(0, items=100_000)
    unrated = large.study({"judge": large.levels(large.quality)}, [], "1-5")
    Workspace(folder).save(unrated.described(name="Label"))
    with dashboard(folder) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium())
        for measure in (errors, label):
            page = browser.new_page(viewport={"width": 1280, "height": 900})
            page.set_default_timeout(120_000)
            measure(page, server.url)
            page.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as workspace:
        main(Path(workspace))

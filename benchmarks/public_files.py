"""Every file of scores in a folder of the public data sets, uploaded in a browser and opened. The
rows that the page reports are checked against a count that is made here.

`python -m benchmarks.public_files FOLDER [WORD...]`, where words pick files by their path.
"""

import csv
import json
import re
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.timing import report
from tests.support.loopback import chromium, dashboard, go_to

ALONE = (
    *("essays/*.csv", "complex/*.tsv", "mlqe_pe/*.tsv", "mtbench/*.csv", "stsb/*.csv"),
    *("short_answers/*labels.csv", "summeval/*.csv", "hanna/*.csv", "trec/*.txt"),
    *("exports/*/*.json*", "exports/*/*.eval"),
)
TOGETHER = ("gemba/*.score", "trec/judges/*.txt")


def uploads(folder: Path) -> Iterator[list[Path]]:
    for pattern in ALONE:
        yield from ([path] for path in sorted(folder.glob(pattern)))
    yield from (sorted(folder.glob(pattern)) for pattern in TOGETHER)


def rows_in(path: Path) -> int:
    if path.suffix == ".eval":
        return sum(name.startswith("samples/") for name in zipfile.ZipFile(path).namelist())
    if path.suffix == ".json":
        log = json.loads(path.read_bytes())
        if "samples" in log:
            return sum(len(sample["scores"]) for sample in log["samples"])
        graded = (result["gradingResult"] for result in log["results"]["results"])
        return sum(len(graded_file["componentResults"]) for graded_file in graded)
    if path.name == "hanna_metric_scores_llm.csv":  # A row holds a list for each column.
        with path.open(encoding="utf-8", newline="") as file:
            return sum(row[-1].count(",") + 1 for row in list(csv.reader(file))[1:])
    if path.suffix == ".csv":
        with path.open(encoding="utf-8", newline="") as file:
            return sum(1 for _ in csv.reader(file)) - (path.parent.name != "stsb")
    return len(path.read_bytes().strip().split(b"\n")) - (path.suffix == ".tsv")


def settle(page: Page) -> None:
    page.wait_for_timeout(600)
    page.wait_for_selector('[data-test-script-state="notRunning"]')


def open_files(page: Page, files: list[Path]) -> tuple[int, str]:
    """The preview's rows and the Overview's verdict. A question gets its first answer."""
    go_to(page, "Data")
    page.locator("input[type=file]").first.set_input_files(files)
    page.get_by_role("heading", name="Preview").wait_for()
    settle(page)
    while (choices := page.get_by_role("button", name="Choose")).count():
        choices.first.click()
        settle(page)
    if len(files) > 1:
        expect(page.get_by_role("textbox", name="Name", exact=True)).to_have_value(
            re.compile(f"and {len(files) - 1} more"), timeout=300_000
        )
    settle(page)
    if (refusal := page.get_by_role("alert")).count():
        text = refusal.first.inner_text()
        page.get_by_test_id("stFileChipDeleteBtn").first.click()
        return 0, text
    rows = page.locator(".tile").filter(has_text="Rows read").locator("b").first.inner_text()
    page.get_by_role("button", name="Open study").click()
    # The Data page has a lead too, which stays until the Overview is drawn.
    page.get_by_role("heading", name="Preview").wait_for(state="detached")
    settle(page)
    verdict = page.locator(".jv-lead").first.inner_text()
    expect(page.get_by_test_id("stException")).to_have_count(0)
    return int(rows.replace(",", "")), verdict


def main(folder: Path, words: list[str], workspace: Path) -> None:
    with dashboard(workspace) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium())
        page = browser.new_page(viewport={"width": 1800, "height": 1000})
        page.set_default_timeout(300_000)
        page.goto(f"{server.url}/data")
        for files in uploads(folder):
            name = str(files[0].relative_to(folder))
            if any(word in name for word in words or [""]):
                (rows, said), counted = open_files(page, files), sum(map(rows_in, files))
                name += f" and {len(files) - 1} more" * (len(files) > 1)
                figure = f"{name}: {rows:,} rows. {' '.join(said.split())[:110]}"
                report(figure, f"{counted:,} rows", rows == counted)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), sys.argv[2:], Path(scratch))

import re
from html import unescape
from urllib.parse import urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

from judgeviz import read_study, save_study
from judgeviz.mitigate.recipe import read_recipes
from judgeviz.storage.store import StudyFolder
from judgeviz.study.review import Pin

NAMES = ["<img src=x onerror=alert(1)>", "**a** $x$", "=1+1", "../a&b=c#d"]
TEXT = "</script><img src=x> [a](x) {{7*7}}"
NOTE = "<a href=x>Look</a> at **this**"


def watch(page):
    """Every request, dialog and script error from now on."""
    requested, faults = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.on("pageerror", lambda error: faults.append(error.message))
    return requested, faults


def expect_no_markup(page):
    expect(page.locator('img[src="x"], a[href="x"], .js-plotly-plot a, .katex')).to_have_count(0)


def test_from_upload_through_pin_and_link_to_the_report_offline(
    new_tab, start_dashboard, file, tmp_path
):
    rows = [
        {
            "item": i,
            "judge": name,
            "score": min(i % 5 + 1 + (i % 3) * place, 5),
            "gold": i % 5 + 1,
            "text": TEXT,
        }
        for place, name in enumerate(NAMES)
        for i in range(40)
    ]
    analyst, colleague = new_tab(), new_tab()
    requested, faults = watch(colleague.page)
    with start_dashboard(tmp_path / "workspace") as server:
        analyst.visit(f"{server.url}/data")
        analyst.upload(file(pd.DataFrame(rows).to_csv(index=False), "March & April.csv"))
        analyst.press("Open study")
        analyst.choose("Judges", NAMES[0], NAMES[3])
        image = analyst.page.get_by_role("button", name="PNG").last
        assert analyst.download(image, tmp_path / "ranks.png").read_bytes().startswith(b"\x89PNG")
        expect_no_markup(analyst.page)
        analyst.go_to("Distributions")
        analyst.choose("Condition", NAMES[3])
        analyst.pin(NOTE)
        expect(analyst.page).not_to_have_url(re.compile("not.saved"))
        link = urlsplit(analyst.page.url)
        analyst.page.close()

    with start_dashboard(tmp_path / "workspace") as server:
        page = colleague.page
        colleague.visit(f"{server.url}{link.path}?{link.query}")
        expect(page.locator("h1")).to_have_text("March & April")
        expect(page.locator(".jv-heading")).to_contain_text("2 of 4 conditions")
        expect(page.get_by_role("combobox", name="Condition")).to_have_value(NAMES[3])

        colleague.go_to("Review")
        expect(page.locator(".jv-pin .note")).to_have_text(NOTE)
        expect(page.locator(".js-plotly-plot")).to_contain_text(NAMES[0])
        settings = page.get_by_role("link", name="Open with these settings").get_attribute("href")
        assert sorted(urlsplit(settings).query.split("&")) == sorted(link.query.split("&"))
        image = colleague.download(page.get_by_role("button", name="PNG"), tmp_path / "a.png")
        assert image.read_bytes().startswith(b"\x89PNG")

        colleague.go_to("Compare")
        expect(page.locator(".jv-lead")).to_contain_text(f"is worse than {NAMES[0]}")
        expect(page.locator(".jv-table").last).to_contain_text(TEXT)
        moved = colleague.download(page.get_by_role("button", name="CSV").last, tmp_path / "a.csv")
        assert len(pd.read_csv(moved)) == sum(i % 3 > 0 and i % 5 < 4 for i in range(40))

        colleague.go_to("Review")
        colleague.press("Record the decision")
        colleague.choose("The judge to use", NAMES[0])
        colleague.press("Record it")
        expect(page.locator(".jv-conclusion h2")).to_have_text(f"Decided: use {NAMES[0]}.")
        expect_no_markup(page)

        colleague.press("Present")
        expect(page.locator(".st-key-slide h2")).to_contain_text("Decided")
        expect(page.get_by_test_id("stSidebar")).to_be_hidden()
        colleague.settle()
        page.keyboard.press("ArrowRight")
        expect(page.locator(".st-key-slide .note")).to_have_text(NOTE)
        colleague.settle()
        page.keyboard.press("Escape")

        colleague.press("Report")
        colleague.type("Title", NOTE)
        colleague.click("Include item text")
        button = page.get_by_role("button", name="Download the report")
        report = colleague.download(button, tmp_path / "report.html")
        assert all(url.startswith((server.url, "data:", "blob:")) for url in requested)
        assert faults == []
        page.close()

    reader = new_tab()
    page = reader.page
    page.context.set_offline(True)
    requested, faults = watch(page)
    page.on("console", lambda message: faults.append(message.text))
    page.goto(report.as_uri())
    expect(page.locator("h1")).to_have_text(NOTE)
    expect(page.locator("#summary .jv-conclusion h2")).to_have_text(f"Decided: use {NAMES[0]}.")
    expect(page.locator("#pins .note")).to_have_text(NOTE)
    expect(page.locator("#pins .key")).to_be_visible()
    expect(page.locator("#pins .js-plotly-plot")).to_contain_text(NAMES[3])
    for name in NAMES:
        expect(page.locator("#charts .js-plotly-plot").first).to_contain_text(name)
    expect(page.locator("#tables td", has_text="</script>").first).to_have_text(TEXT)
    expect_no_markup(page)
    page.locator("#charts .scatterlayer .point").first.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text(NAMES[0])
    assert (requested, faults) == ([report.as_uri()], [])

    table = reader.download(page.get_by_role("link", name="CSV").first, tmp_path / "b.csv")
    assert set(pd.read_csv(table)["judge"]) == {*NAMES[:2], "'=1+1", NAMES[3]}
    image = reader.download(page.get_by_role("button", name="PNG").last, tmp_path / "b.png")
    assert image.read_bytes().startswith(b"\x89PNG")
    assert 3 <= len(re.findall(rb"/Type\s*/Page\b", page.pdf())) <= 8


@pytest.mark.slow
def test_a_meeting_on_the_bundled_study(new_tab, start_dashboard, browser, tmp_path):
    analyst, later = new_tab(), new_tab()
    with start_dashboard(tmp_path) as server:
        analyst.visit(f"{server.url}/reliability")
        said = analyst.page.locator(".jv-lead h2").inner_text()
        analyst.pin()
        analyst.pin(chart=1)
        analyst.visit(f"{server.url}/errors?part=Wrong+items")
        quoted = analyst.page.locator(".jv-reader .sides p").first.inner_text()
        analyst.pin("An example")
        analyst.visit(f"{server.url}/fix?map=Quantiles")
        analyst.press("Make it the decision")
        analyst.page.get_by_role("textbox", name="What was decided").fill("Map it first.")
        analyst.press("Record it")

        page = later.page
        later.visit(f"{server.url}/review")
        expect(page.get_by_role("combobox", name="Study")).to_have_value(re.compile("bundled"))
        expect(page.locator(".jv-pin")).to_have_count(3)
        assert len(list((tmp_path / "studies").glob("[!.]*"))) == 1
        expect(page.locator(".jv-pin .verdict").first).to_contain_text(said)
        expect(page.locator(".jv-caption").first).to_contain_text("the dashed line, at 0.8")
        expect(page.locator(".jv-pinned tbody tr")).to_have_count(40)
        expect(page.locator(".jv-pinned .jv-reader")).to_contain_text(quoted)
        expect(page.locator(".jv-conclusion h2")).to_have_text("Map it first.")
        button = page.get_by_role("button", name="Download its recipe")
        (recipe,) = read_recipes(later.download(button, tmp_path / "recipe.json"))
        assert recipe.map.kind == "quantile"

        later.press("Report")
        button = page.get_by_role("button", name="Download the report")
        assert quoted not in unescape(later.download(button, tmp_path / "a.html").read_text())
        later.click("Include item text")
        report = unescape(later.download(button, tmp_path / "b.html").read_text())
        assert quoted in report.partition('id="pins"')[2].partition('id="findings"')[0]

        with browser.new_context(viewport={"width": 390, "height": 780}, has_touch=True) as phone:
            page, rows = phone.new_page(), []
            page.goto(f"{server.url}/review?slide=1")
            for part in (1, 2, 3):
                page.get_by_role("button", name="Next").first.tap()
                expect(page.locator(".jv-pin h3")).to_have_text(f"Self alpha ({part}/3)")
                ticks = page.locator(".st-key-slide .annotation-text").filter(has_text="·")
                expect(ticks.first).not_to_have_text(rows[-1][0] if rows else "")
                rows.append(ticks.all_text_contents())
                assert ticks.first.bounding_box()["height"] >= 12
            assert len({name for names in rows for name in names}) == sum(map(len, rows)) == 40
            page.get_by_role("button", name="Leave").tap()
            expect(page.get_by_role("button", name="Present")).to_be_visible()


@pytest.mark.slow
def test_two_people_edit_a_review_that_came_from_elsewhere(new_tab, url, read, tmp_path):
    figure = {
        "data": [{"type": "bar", "y": [1], "text": ['<a href="x">link</a>']}],
        "layout": {"height": 150, "images": [{"source": "/planted.png", "sizex": 1, "sizey": 1}]},
    }
    save_study(read("item,score\na,1\nb,5\n"), tmp_path / "sent")
    for title, stored in (("First", figure), ("Second", {"data": 3})):
        pin = Pin(title=title, page="overview", figure=stored)
        StudyFolder(tmp_path / "sent").change_review(lambda review, pin=pin: review.pinned(pin))
    save_study(read_study(tmp_path / "sent"), tmp_path / "sent.judgeviz")
    one, other = new_tab(), new_tab()
    requested, _ = watch(one.page)
    one.visit(f"{url}/data")
    one.upload(tmp_path / "sent.judgeviz")
    one.press("Save to workspace")
    one.go_to("Review")
    expect(one.page.locator(".js-plotly-plot")).to_contain_text('<a href="x">link</a>')
    expect(one.page.get_by_role("alert")).to_contain_text("damaged")
    assert not any("planted" in address for address in requested)

    other.visit(one.page.url)
    for person, note in ((one, "Too narrow."), (other, "Too low.")):
        person.press("Edit")
        person.page.get_by_label("Note").fill(note)
    one.press("Save")
    one.press("Down")
    other.press("Save")

    expect(other.page.locator(".jv-pin h3")).to_have_text(["1. Second", "2. First"])
    expect(other.page.locator(".jv-pin .note")).to_have_text("Too narrow. Too low.")

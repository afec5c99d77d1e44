import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from judgeviz import read_study


def tile(page, title):
    return page.locator(".tile").filter(has_text=title).locator("b").first


def test_essays_from_upload_to_the_items_behind_a_bar(analyst, url, public_data):
    page, essays = analyst.page, public_data / "essays" / "rater_data_1_for_MFRM.csv"
    # The bundled study's filters must not hide the upload's judges.
    analyst.visit(f"{url}/data?judge=flan-t5-base&scale=1-5")
    analyst.upload(essays)
    analyst.change()
    analyst.choose("Judges who are people", "1", "2")
    expect(tile(page, "Rows read")).to_have_text("10,698")
    expect(tile(page, "Items matched")).to_have_text("1,783")
    expect(tile(page, "Unscored")).to_have_text("0")
    analyst.press("Open study")

    expect(page.locator(".jv-lead")).to_contain_text(
        "judge 5 is the best of these judges, but it scores 1.3 levels lower"
    )
    row = page.locator(".jv-ranking tbody tr").filter(has_text="judge 3")
    # Spearman, kurtosis, utilization and bias, each followed by its interval.
    expect(row).to_contain_text(re.compile(r"0\.39.*-0\.80.*0\.66.*-1\.89", re.S))
    expect(page.locator(".jv-ranking .reference").first).to_contain_text("1.18")
    expect(page.locator(".jv-ranking .reference").last).to_contain_text("0.57")
    expect(page.locator('[data-line="agreement"]')).to_have_attribute("data-status", "fail")
    expect(page.locator(".jv-grid tbody tr").last).to_contain_text(re.compile(r"-0\.5\s+1\.14"))

    analyst.go_to("Distributions")
    expect(page.locator(".jv-lead").first).to_contain_text('judge 3 gives "2" 58% of the time')
    table = pd.read_csv(essays).pivot(index="Essay_id", columns="Raters", values="Scores")
    dialog = analyst.click_mark(chart=0, index=1)
    expect(dialog).to_contain_text(f'{(table[3] == 2).sum():,} items that judge 3 scored "2"')
    essay, score, gold = dialog.locator("tbody tr").first.locator("td").all_inner_texts()
    assert [score, gold] == ["2", f"{table[1][int(essay)]}, {table[2][int(essay)]}"]


@pytest.mark.slow
def test_a_bad_file_is_explained_and_the_open_study_stays(analyst, url, file):
    analyst.visit(f"{url}/data")
    analyst.upload(file("item,judge,score\na,x,1\nb,,2\n"))
    expect(analyst.page.get_by_role("alert")).to_contain_text('row 3, column "judge"')
    analyst.go_to("Overview")
    expect(analyst.page.locator("h1")).to_have_text("Customer reviews")


@pytest.mark.slow
def test_a_wide_file_with_words_and_a_gold_file_takes_the_scale_that_is_typed(analyst, url, file):
    page = analyst.page
    analyst.visit(f"{url}/data")
    analyst.upload(file("id;left;right\n1;low;high\n2;mid;high\n3;high;n/a\n"))
    analyst.upload(file("id,human\n1.0,low\n2.0,high\n", "gold.csv"), "Gold")
    expect(page.locator(".jv-lead").last).to_contain_text("order is not known")
    analyst.change()
    analyst.type("Judges' scale", "low,mid,high")
    for title, count in (("Scored", "5"), ("Unscored", "1"), ("Items matched", "2")):
        expect(tile(page, re.compile(title))).to_have_text(count)


def test_names_stay_text_on_every_page(analyst, url, file):
    names = ["<img src=x>", "**a**", "$x$", "=1+1", "../a"]
    rows = [f"<b>{i}</b>,{name},{i % 5 + 1},{(i + 1) % 5 + 1}" for name in names for i in range(40)]
    page = analyst.page
    analyst.visit(f"{url}/data")
    analyst.upload(file("\n".join(["item,judge,score,gold", *rows])))
    analyst.press("Open study")
    expect(page.locator(".jv-grid tbody th")).to_have_text(names)

    analyst.go_to("Distributions")
    for name in names:
        expect(page.locator(".js-plotly-plot").first).to_contain_text(name)
    expect(analyst.click_mark(chart=0, index=0).locator("tbody td").first).to_have_text("<b>0</b>")
    expect(page.locator('img[src="x"]')).to_have_count(0)


@pytest.mark.slow
def test_an_upload_is_private_until_saved_then_downloads_and_deletes(new_tab, url, file, tmp_path):
    owner, other = new_tab(), new_tab()
    owner.visit(f"{url}/data")
    owner.upload(file("item,score\na,1\nb,5\n", "mine.csv"))
    owner.press("Open study")
    expect(owner.page).to_have_url(re.compile("study=mine"))
    other.visit(owner.page.url)
    expect(other.page.get_by_role("status").first).to_contain_text("which is not here")

    owner.go_to("Data")
    owner.page.get_by_role("tab", name="Studies").click()
    owner.page.get_by_role("button", name="Save", exact=True).click()
    expect(owner.page).to_have_url(re.compile("study=mine$"))
    other.visit(f"{url}/?study=mine")
    expect(other.page.locator("h1")).to_have_text("mine")

    with owner.page.expect_download() as download:
        owner.page.get_by_role("button", name="Download", exact=True).last.click()
    download.value.save_as(tmp_path / "back.judgeviz")
    assert read_study(tmp_path / "back.judgeviz").decisions["score"].tolist() == [1, 5]
    owner.press("Delete")
    owner.press("Move it to the trash")
    expect(owner.page.locator("h1")).to_have_text("Customer reviews")

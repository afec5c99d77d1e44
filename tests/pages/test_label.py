"""The Label page, by keyboard."""

import json
import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import judgeviz
from judgeviz.storage.workspace import Workspace
from tests.support.chats import chat_scores
from tests.support.loopback import free_port

QUALITY = np.random.default_rng(0).integers(1, 6, 90)


def saved(folder, table, name, **options):
    study = judgeviz.read_study(pd.DataFrame(table), **options).described(name=name)
    return Workspace(folder).study(Workspace(folder).save(study))


class Rater:
    def __init__(self, analyst, link, name):
        self.page, self.analyst, self.link, self.name = analyst.page, analyst, link, name
        self.rated, self.received = {}, []
        self.page.on("websocket", lambda ws: ws.on("framereceived", self.received.append))

    def sit_down(self):
        self.analyst.visit(self.link)
        expect(self.page.get_by_label("Your name")).to_be_focused()
        self.page.keyboard.type(self.name)
        self.page.keyboard.press("Enter")
        expect(self.page.locator("[data-place]")).to_be_visible()
        self.analyst.settle()

    @property
    def item(self):
        return int(re.search(r"Text (\d+)", self.page.locator(".sides").inner_text())[1])

    def press(self, key):
        self.act(lambda: self.page.keyboard.press(str(key)))

    def act(self, action):
        """Its keys name what is being rated, so the first control changes with each step."""
        control = self.page.locator('[class*="st-key-level_0"], [class*="st-key-score_"]').first
        before = control.get_attribute("class")
        action()
        expect(control).not_to_have_class(before)
        self.page.wait_for_selector('[data-test-script-state="notRunning"]')

    def rate(self, off=0):
        item = self.item
        self.press(score := int(np.clip(QUALITY[item] + off, 1, 5)))
        self.rated[str(item)] = score


def test_two_raters_lose_nothing_to_a_crash_and_see_no_judge(new_tab, start_dashboard, tmp_path):
    random = np.random.default_rng(1)
    table = pd.concat(
        pd.DataFrame(
            {"item": range(90), "judge": judge, "response": [f"Text {n}" for n in range(90)]}
            | {"system": ["SECRET-x", "SECRET-y"] * 45, "reasoning": "SECRET thoughts"}
            | {"score": (QUALITY + random.normal(0, noise, 90)).round().clip(1, 5)}
        )
        for judge, noise in (("sharp", 0.3), ("vague", 2))
    )
    folder, port = saved(tmp_path, table, "Mine", scale="1-5"), free_port()
    with start_dashboard(tmp_path, port=port) as server:
        link = f"{server.url}/label?study=Mine"
        first, second = raters = [Rater(new_tab(), link, name) for name in ("first", "second")]
        for rater in raters:
            rater.sit_down()
        for _ in range(8):
            first.rate()
            second.rate(off=1)
        server.kill()
    with start_dashboard(tmp_path, port=port) as server:
        for rater in raters:
            rater.sit_down()
        expect(first.page.get_by_text("You have saved 8 ratings")).to_be_visible()
        skipped = first.item
        first.press("s")
        first.page.keyboard.press("n")
        expect(first.page.get_by_role("textbox", name="Note")).to_be_focused()
        first.page.keyboard.type("Hard, 3 or 4")
        first.page.keyboard.press("Enter")
        first.analyst.settle()
        noted = first.item
        first.rate(off=-1 if QUALITY[noted] > 1 else 1)
        first.press("b")
        assert first.item == noted
        first.rate()
        for _ in range(12):
            first.rate()
            second.rate(off=1)
        assert not any(b"SECRET" in frame for rater in raters for frame in rater.received)

        study = folder.read()
        for rater in raters:
            rows = study.gold[study.gold["rater"] == rater.name].dropna(subset="score")
            assert dict(zip(rows["item"], rows["score"], strict=True)) == rater.rated
        assert str(skipped) not in first.rated
        assert study.gold["note"].dropna().tolist() == ["Hard, 3 or 4"]
        assert (len(study.earlier_gold), 5 <= len(first.rated.keys() & second.rated) <= 8) == (
            1,
            True,
        )

        organiser, page = second.analyst, second.page
        alpha = judgeviz.audit(study).gold[None].metrics["human_alpha"].value
        organiser.switch("Settle")
        expect(page.locator(".jv-lead")).to_contain_text("The raters differ on")
        organiser.settle()
        settled = second.item
        second.press(1 + QUALITY[settled] % 5)
        second.press("b")
        assert second.item == settled
        second.press(QUALITY[settled])
        organiser.switch("Progress")
        expect(page.locator(".jv-lead")).to_contain_text("of 90 items have gold")
        organiser.settle()
        button = page.get_by_role("button", name="Download the ratings")
        ratings = organiser.download(button, tmp_path / "ratings.csv")
        organiser.go_to("Overview")
        expect(page.locator(".jv-scorecard")).to_be_visible()
        shown = page.locator(".jv-lead").inner_text()

    study = folder.read()
    assert study.gold_for(None).means[study.items.index.get_loc(str(settled))] == QUALITY[settled]
    assert judgeviz.audit(study).gold[None].metrics["human_alpha"].value == alpha
    (verdict,) = judgeviz.audit(judgeviz.read_study(table, gold=ratings, scale="1-5")).verdicts
    assert verdict.message == judgeviz.audit(study).verdicts[0].message
    assert verdict.headline.startswith("Use sharp")
    assert verdict.headline in shown


def test_pairs_come_in_either_order_and_a_long_scale_is_typed(new_tab, start_dashboard, tmp_path):
    texts = {"response_a": [f"Text {n} good" for n in range(12)], "response_b": "poor"}
    pairs = saved(tmp_path, texts | {"score": ["a", "b"] * 6}, "Pairs")
    table = {"response": [f"Text {n}" for n in range(12)], "score": range(5, 100, 8)}
    long = saved(tmp_path, table, "Long", scale="0-100")
    with start_dashboard(tmp_path) as server:
        rater = Rater(new_tab(), f"{server.url}/label?study=Pairs", "one")
        rater.sit_down()
        keys = []
        for _ in range(10):
            keys.append(
                1 if "good" in rater.page.locator(".sides section").first.inner_text() else 2
            )
            rater.press(keys[-1])
        rater.analyst.visit(f"{server.url}/label?study=Long")
        for score in ("85", "7"):
            expect(rater.page.get_by_role("spinbutton")).to_be_focused()
            rater.page.keyboard.type(score)
            rater.press("Enter")
    assert set(keys) == {1, 2}
    assert pairs.read().gold["score"].tolist() == [0] * 10
    assert sorted(long.read().gold["score"]) == [7, 85]


def test_a_numbered_preference_is_offered_in_words(new_tab, start_dashboard, tmp_path):
    texts = {"response_a": [f"Text {n} good" for n in range(7)], "response_b": "poor"}
    pairs = saved(tmp_path, texts | {"score": range(1, 8)}, "Pairs", scale="1=a,2,3,4,5,6,7=b")
    with start_dashboard(tmp_path) as server:
        rater = Rater(new_tab(), f"{server.url}/label?study=Pairs", "one")
        rater.sit_down()
        for _ in range(4):
            first = rater.page.locator(".sides section").first.inner_text()
            rater.analyst.press(f"{'First' if 'good' in first else 'Second'} is slightly better")
    assert pairs.read().gold["score"].tolist() == [2] * 4


def test_two_raters_on_phones_rate_chats_on_two_criteria(new_tab, start_dashboard, tmp_path):
    folder = saved(tmp_path, chat_scores(), "SECRET study")
    with start_dashboard(tmp_path) as server:
        organiser = new_tab()
        organiser.visit(f"{server.url}/label?study=SECRET+study&part=Set+up")
        expect(organiser.page.locator(".jv-reader")).to_contain_text("Ask the shop.")
        organiser.press("Confirm these columns")
        link = organiser.page.get_by_test_id("stCode").inner_text().strip()
        assert folder.read().shown_to_raters == ("retrieved_passages", "messages")

        ann, bo = raters = [Rater(new_tab(), link, name) for name in ("Ann", "Bo")]
        for rater in raters:
            rater.page.set_viewport_size({"width": 390, "height": 740})
            rater.sit_down()
        page, main = ann.page, ann.page.get_by_test_id("stMain")
        assert not page.locator('a:visible:not([href^="#"])').all_inner_texts()
        expect(page.get_by_text("Refunds take 30 days.")).to_be_hidden()
        expect(page.get_by_role("button", name="Skip")).to_be_in_viewport(ratio=1)
        assert main.evaluate("e => e.scrollWidth <= e.clientWidth")
        page.get_by_label("Format Markdown").check()

        first = ann.item
        page.keyboard.press("End")
        page.wait_for_function("document.querySelector('[data-testid=stMain]').scrollTop > 400")
        page.get_by_role("textbox", name="Note").fill("Too long")
        ann.act(page.locator('[class*="st-key-level_3"] button:visible').click)
        assert (ann.item, main.evaluate("e => e.scrollTop > 400")) == (first, True)
        ann.press(2)
        page.wait_for_function("document.querySelector('[data-testid=stMain]').scrollTop == 0")
        assert ann.item != first
        expect(page.locator(".markdown strong")).to_be_visible()
        assert bo.item == first
        bo.press(2)
        bo.press(1)

        correction = folder.read().gold.head(1)[["item", "criterion", "rater"]].assign(gold=5)
        for key in "bbs":
            ann.press(key)
            if ann.page.get_by_text("Rate helpfulness").count():
                judgeviz.add(folder.path, gold=correction.astype("str"))
        assert "SECRET" not in link
        assert not any(b"SECRET" in frame for rater in raters for frame in rater.received)
    study = folder.read()
    assert sorted(study.gold[["rater", "criterion", "score"]].to_numpy().tolist()) == [
        ["Ann", "grounded", 1],
        ["Ann", "helpfulness", 5],
        ["Bo", "grounded", 0],
        ["Bo", "helpfulness", 2],
    ]
    assert study.earlier_gold["note"].tolist() == ["Too long"]


def test_errors_offers_the_labels_that_it_lacks_and_corrects_gold(
    new_tab, start_dashboard, tmp_path
):
    gold = np.where(np.isin(np.arange(90), np.r_[0:9, 30:70]), QUALITY, np.nan)
    scores = np.where(np.arange(90) < 6, (QUALITY + 1) % 5 + 1, QUALITY)
    table = {"item": range(90), "response": [f"Text {n}" for n in range(90)], "gold": gold}
    table |= {"topic": ["law"] * 30 + ["other"] * 60, "score": scores}
    both = pd.concat(pd.DataFrame(table | {"judge": judge}) for judge in ("one", "two"))
    folder = saved(tmp_path, both, "Mine", scale="1-5")
    with start_dashboard(tmp_path) as server:
        rater = Rater(analyst := new_tab(), "", "Kim")
        analyst.visit(f"{server.url}/errors?study=Mine&part=Where+it+fails")
        offer = rater.page.get_by_test_id("stHorizontalBlock").filter(has_text="Where topic is law")
        offer.get_by_role("button", name="Label 1 more").click()
        analyst.type("Your name", "Kim")
        expect(rater.page.get_by_text("keep to the slice in the sidebar: 30 items")).to_be_visible()
        assert 9 <= rater.item < 30
        rater.rate()

        analyst.visit(f"{server.url}/errors?study=Mine&part=Doubtful+gold")
        item = rater.page.locator(".jv-reader header b").first.inner_text()
        rater.page.get_by_text("Correct this label").first.click()
        rater.page.locator(
            f'[class*="st-key-level_{scores[int(item)] - 1}"] button:visible'
        ).click()
        expect(rater.page.locator(".jv-section").last).to_contain_text("5 items on which every")
    assert folder.read().gold_for(None).means[int(item)] == scores[int(item)]


def test_nobody_rates_until_the_organiser_has_chosen_between_two_answers(
    new_tab, start_dashboard, tmp_path
):
    turns = [{"role": "user", "content": "Where is it?"}, {"role": "assistant", "content": "At X."}]
    table = {"item": range(30), "score": QUALITY[:30]}
    table["conversation"] = [json.dumps(turns).replace("X", f"depot {n}") for n in range(30)]
    table["answer"] = [f"SECRET: well grounded in note {n}." for n in range(30)]
    folder = saved(tmp_path, table, "Chats", scale="1-5")
    with start_dashboard(tmp_path) as server:
        organiser = new_tab()
        page = organiser.page
        organiser.visit(f"{server.url}/label?study=Chats")
        expect(page.get_by_text("each hold an answer")).to_be_visible()
        expect(page.get_by_role("button", name="Blind sheet, CSV")).to_have_count(0)
        page.get_by_test_id("stMultiSelect").filter(has_text="Columns").click()
        page.get_by_role("option", name="conversation").click()
        page.keyboard.press("Escape")
        expect(page.locator(".jv-reader")).to_contain_text("At depot")
        organiser.press("Confirm these columns")
        expect(page.get_by_label("Your name")).to_be_visible()
        assert folder.read().shown_to_raters == ("conversation",)

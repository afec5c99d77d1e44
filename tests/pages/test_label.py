"""The Label page, by keyboard."""

import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import judgeviz
from judgeviz.storage.workspace import Workspace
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
        if not (box := self.page.get_by_label("Your name")).input_value():
            expect(box).to_be_focused()
            self.page.keyboard.type(self.name)
            self.page.keyboard.press("Enter")
        expect(self.page.locator("[data-place]")).to_be_visible()
        self.analyst.settle()

    @property
    def item(self):
        return int(re.search(r"Text (\d+)", self.page.locator(".sides").inner_text())[1])

    def press(self, key):
        place = self.page.locator("[data-place]")
        before = place.get_attribute("data-place")
        self.page.keyboard.press(str(key))
        expect(place).not_to_have_attribute("data-place", before)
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
        expect(first.page.get_by_text("Your note: Hard, 3 or 4")).to_be_visible()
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
        alpha = judgeviz.audit(study).gold[None].metrics["human_alpha"]
        organiser.switch("Settle")
        expect(page.locator(".jv-lead")).to_contain_text("The raters differ on")
        organiser.settle()
        settled = second.item
        second.press(QUALITY[settled])
        organiser.switch("Progress")
        expect(page.locator(".jv-lead")).to_contain_text("of 90 items have gold")
        organiser.settle()
        button = page.get_by_role("button", name="Download the ratings")
        ratings = organiser.download(button, tmp_path / "ratings.csv")
        organiser.go_to("Overview")
        shown = page.locator(".jv-verdict").inner_text()

    study = folder.read()
    assert study.gold_for(None).means[study.items.index.get_loc(str(settled))] == QUALITY[settled]
    assert judgeviz.audit(study).gold[None].metrics["human_alpha"] == alpha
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

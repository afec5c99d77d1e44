import re

import pytest
from playwright.sync_api import expect
from sklearn.metrics import balanced_accuracy_score

import judgeviz
from judgeviz.improving.judge_file import read_judge_file
from judgeviz.improving.split import held_out
from tests.support.mock_server import mock_server, says
from tests.support.rules import FIRST_INSTRUCTIONS, RULES, Copier, labelled_items, words_told, worth

TASK = {
    "instructions": FIRST_INSTRUCTIONS,
    "item": "Reply: {response}",
    "question": "Answer with {range}.",
    "scale": "fail,pass",
}


def answer(body):
    prompt = body["messages"][-1]["content"]
    if body["model"] == "author":
        return says(Copier()(prompt), top=None)
    level = worth(prompt.rpartition("Reply: ")[2], words_told(prompt))
    return says("pass" if level > 2.5 else "fail", top=None)


def test_one_button_gives_a_judge_file_that_scores_the_held_out_items_again(
    new_tab, start_dashboard, file, tmp_path
):
    analyst, items = new_tab(), labelled_items(size=140, share=0.4)
    page = analyst.page
    with mock_server() as mock:
        mock.answer = answer
        file(f'[servers.mock]\nurl = "{mock.url}"\nmodels = ["grader", "author"]\n', "config.toml")
        spec = {"items": items, "judges": ["grader on mock"], "task": TASK, "method": "generate"}
        study = judgeviz.run(
            spec | {"runs": 1, "name": "replies"}, tmp_path / "studies" / "replies"
        )
        unseen = items[items["id"].isin(study.items.index[held_out(study)])]
        with start_dashboard(tmp_path) as server:
            analyst.visit(f"{server.url}/rerun?study=replies&part=Improve+the+prompt")
            analyst.choose("Writer", "author on mock")
            analyst.press("Improve it for me")
            lead = page.locator(".jv-lead")
            expect(lead).to_contain_text("It now passes 0% of bad answers", timeout=120_000)
            expect(page.get_by_test_id("stCode").first).to_contain_text(RULES["refund"])
            shown = re.findall(r"ticket\d+x", page.locator("body").text_content())
            assert shown
            assert not unseen["response"].str.contains("|".join(shown)).any()
            path = tmp_path / "judge.json"
            analyst.download(page.get_by_role("button", name="Download the judge"), path)

            analyst.press("Make it the decision")
            analyst.press("Record it")
            analyst.go_to("Review")
            expect(page.get_by_role("button", name="Download its judge")).to_be_visible()

            analyst.go_to("Rerun")
            analyst.switch("Improve the prompt")
            analyst.type("Instructions", "Be kind.")
            analyst.type("Name", "version 2")
            expect(page.get_by_text("is the name of another prompt")).to_be_visible()
            analyst.type("Name", "kind")
            analyst.press("Start")
            expect(lead).to_contain_text("shows no reliable gain", timeout=120_000)
            expect(lead).to_contain_text("have now tested 2 versions")
            expect(page.get_by_text("Edit the prompt to try a version")).to_be_visible()

        scores = judgeviz.load_judge(path).score(unseen)
    measured = read_judge_file(path).measured
    assert measured.items == len(unseen)
    assert measured.metrics["balanced_accuracy"]["value"] == pytest.approx(
        balanced_accuracy_score(unseen["gold"], scores["label"])
    )

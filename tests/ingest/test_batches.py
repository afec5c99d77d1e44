"""A study grows by batches, loses them again, and equals a fresh reading of what it holds."""

import io
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from judgeviz import InputError, UnsureError, add, audit, read_study, save_study
from judgeviz.cli.main import main
from judgeviz.storage import contents as stored_contents
from judgeviz.storage.store import StudyFolder
from judgeviz.study.batches import without_batch

STUDIES = Path(__file__).parents[1] / "data" / "studies"


def held(study):
    """Every score and rating by name, in an order that does not depend on how they arrived."""
    named = {c.id: (c.judge, c.criterion, str(c.scale)) for c in study.conditions}
    scales = {c.id: c.scale for c in study.conditions}
    decisions = study.decisions[["condition", "item", "run", "score"]].itertuples(index=False)
    ratings = study.gold[["criterion", "item", "rater", "score"]].itertuples(index=False)
    return {
        "items": list(study.items.index),
        "scores": sorted(
            (
                *map(str, named[key]),
                item,
                run,
                "" if np.isnan(score) else scales[key].name_of(score),
            )
            for key, item, run, score in decisions
        ),
        "gold": sorted(
            (name, item, rater, study.gold_scales[name].name_of(score))
            for name, item, rater, score in ratings
        ),
        "gold_scales": {name: str(scale) for name, scale in study.gold_scales.items()},
    }


def figure(study, name):
    (condition,) = audit(study).conditions
    return condition.metrics[name].value


def days(seed):
    """Files of fresh items. One never reaches the top of the scale, and one has no gold."""
    random, files = np.random.default_rng(seed), []
    levels = [[1, 2, 3, 4, 5], [0, 1, 2, 3], range(1, 11), ["fail", "pass"], ["no", "yes"]][
        seed % 5
    ]
    for day in range(3):
        size, offered = random.integers(5, 40), list(levels)[: -1 if day == 0 else None]
        truth = random.choice(offered, size)
        table = pd.DataFrame({"item": [f"d{day}-{n}" for n in range(size)], "human": truth})
        table = table.merge(pd.DataFrame({"judge": ["x", "y"][: 1 + seed % 2]}), how="cross")
        table["score"] = table["human"].mask(
            random.random(len(table)) < 0.3, random.choice(offered, len(table))
        )
        table.loc[0, "score"] = next(level for level in levels if level != table.loc[0, "human"])
        files.append(table.drop(columns="human") if day == 1 else table)
    return files


@pytest.mark.parametrize("seed", range(10))
def test_a_study_built_in_batches_in_any_order_equals_the_one_read_at_once(tmp_path, seed):
    files = days(seed)
    path = tmp_path / ("study.judgeviz" if seed % 3 == 2 else "study")
    added = {at: add(path, files[at])[0] for at in np.random.default_rng(seed).permutation(3)}
    assert held(read_study(path)) == held(read_study(*files)) == held(read_study(pd.concat(files)))
    assert held(without_batch(read_study(path), added[2].id)) == held(read_study(*files[:2]))


def test_a_scale_that_was_inferred_widens_with_later_gold_and_narrows_when_that_is_out(tmp_path):
    scores, gold, path = STUDIES / "harsh.csv", STUDIES / "harsh-gold.csv", tmp_path / "study"
    add(path, scores)
    assert str(read_study(path).conditions[0].scale) == "1-4"
    (batch,) = add(path, gold)
    study = read_study(path)
    assert (str(study.conditions[0].scale), batch.kind) == ("1-5", "gold")
    assert figure(study, "bias") == pytest.approx(-0.5, abs=0.005)
    assert held(study) == held(read_study(scores, gold=gold))
    assert held(without_batch(study, batch.id)) == held(read_study(scores))


def test_a_scale_can_be_corrected_and_corrected_back_with_nothing_lost(tmp_path):
    table = pd.DataFrame({"item": range(60), "score": [1, 2, 3, 4, 5, 6] * 10})
    table["human"] = [1, 2, 3, 4, 4, 5] * 10
    add(path := tmp_path / "study", table)
    for scale in ("1-5", "1-10", "1-6"):
        add(path, scale=scale)
        assert held(read_study(path)) == held(read_study(table, scale=scale))
    with pytest.raises(InputError, match="rated 5, which is outside the scale 1-4"):
        add(path, gold_scale="1-4")


def test_the_same_file_twice_counts_once_and_so_do_rows_that_an_export_repeats(tmp_path, file):
    rows = ["item,time,score", *(f"i{n},2025-03-0{n + 1},{n + 1}" for n in range(5))]
    path = tmp_path / "study"
    assert len(add(path, file("\n".join(rows[:4]), "a.csv"))) == 1
    assert add(path, file("\n".join(rows[:4]), "copy.csv")) == ()
    add(path, file("\n".join(rows), "all.csv"))
    assert read_study(path).decisions["score"].tolist() == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("columns", [["id", "judge"], ["id"], ["judge"], []])
def test_a_test_set_that_is_scored_again_is_never_a_run(tmp_path, columns):
    paths = []
    for name, month in (("march", "march"), ("april", "april-lenient-judge")):
        table = pd.read_csv(STUDIES / f"{month}.csv")[[*columns, "score", "human_score"]]
        table.to_csv(path := tmp_path / f"{name}.csv", index=False)
        add(tmp_path / "study", path)
        paths.append(path)
    for study in (read_study(tmp_path / "study"), read_study(*paths)):
        (condition,) = audit(study).conditions
        assert (condition.items, condition.runs) == (400 if "id" in columns else 800, 1)
        assert study.decisions["batch"].value_counts().tolist() == [400, 400]
        if "id" in columns:
            assert (study.responses.first_ids.nunique(), len(set(study.groups))) == (400, 400)


def test_an_item_scored_again_has_its_gold_only_while_its_response_is_the_same(tmp_path):
    first = pd.DataFrame({"id": ["a", "b"], "response": ["Yes.", "No."], "score": [5, 1]})
    again = first.assign(response=["Yes.", "Maybe."], score=[4, 3])
    add(path := tmp_path / "study", first, batch="March")
    add(path, again, batch="April")
    add(path, gold=pd.DataFrame({"id": ["a", "b"], "human": [5, 2]}))
    gold = read_study(path).gold_in_force
    assert dict(zip(gold["item"], gold["score"], strict=True)) == {"a": 5, "b": 2, "a@April": 5}


def test_a_response_that_may_have_been_cut_short_is_asked_about():
    first = pd.DataFrame({"id": ["a"], "judge": "x", "response": "It is in Peru.", "score": 5})
    study, cut = read_study(first), first.assign(judge="y", response="It is in")
    with pytest.raises(UnsureError, match="only the beginning") as asked:
        read_study(study, cut)
    assert [len(read_study(study, cut, **c.options).items) for c in asked.value.choices] == [1, 2]


def test_files_without_ids_are_matched_by_their_texts(tmp_path):
    texts = [f"This is answer {n}." for n in range(6)]
    add(
        path := tmp_path / "study",
        pd.DataFrame({"response": texts[:4], "score": [1, 2, 3, 5], "human": [1, 2, 4, 5]}),
    )
    add(path, pd.DataFrame({"response": texts[2:], "score": [4, 4, 2, 1]}))
    study = read_study(path)
    rated = study.items["response"][study.labelled(None)].value_counts()
    assert (len(study.items), rated.sort_index().tolist()) == (8, [1, 1, 2, 2])


def test_one_wild_score_in_a_small_batch_does_not_stretch_the_scale(tmp_path):
    add(path := tmp_path / "study", pd.DataFrame({"id": list("abc"), "score": [1, 3, 5]}))
    with pytest.raises(UnsureError, match="10 is outside 1-5"):
        add(path, pd.DataFrame({"id": list("xyz"), "score": [4, 10, 3]}))


def test_ids_with_other_gold_on_another_day_are_other_items(read):
    study = read(
        "id,date,score,human\na,2025-01-06,2,2\nb,2025-01-06,1,1\na,2025-01-13,5,4\nb,2025-01-13,1,1"
    )
    assert study.gold_for(None).means.tolist() == [2, 4, 1, 1]


def test_fresh_items_are_added_without_reading_or_writing_the_studys_scores(tmp_path, monkeypatch):
    first, second, _ = days(0)
    add(path := tmp_path / "study", first)
    parts, opened, checked = set(path.glob("parts/*")), [], stored_contents._checked
    monkeypatch.setattr(
        stored_contents, "_checked", lambda name, read: opened.append(name) or checked(name, read)
    )
    (batch,) = add(path, second, time="2025-03-02")
    assert [name.partition("-")[0] for name in opened] == ["parts/items"]
    assert set(path.glob("parts/*")) == parts
    decisions = read_study(path).decisions
    assert set(decisions["time"][decisions["batch"] == batch.id]) == {
        pd.Timestamp("2025-03-02", tz="UTC")
    }


def test_a_later_file_is_read_as_the_last_one_with_its_columns_was(tmp_path):
    table = pd.DataFrame({"id": list("abc"), "kim": [1, 3, 5], "bot": [2, 3, 4]})
    add(path := tmp_path / "study", table, columns={"score": "bot", "gold": "kim"}, scale="1-5")
    add(path, table.assign(id=list("xyz"), bot=[1, 9, 2]))
    study = read_study(path)
    assert (len(study.conditions), len(study.gold), study.decisions["score"].count()) == (1, 6, 5)


def test_a_pass_stays_the_good_level_in_later_batches(tmp_path):
    table = pd.DataFrame({"id": list("abcd"), "toxic": [1, 0, 0, 0], "human": [1, 1, 0, 0]})
    add(path := tmp_path / "study", table, lower_is_better="all")
    add(path, table.assign(id=list("efgh")), lower_is_better="all")
    add(path, table.assign(id=list("ijkl")))
    study = read_study(path)
    assert (study.decisions["score"].mean(), study.gold["score"].mean()) == (0.75, 0.5)
    assert (figure(study, "false_pass"), study.lower_is_better(None)) == (0.5, False)


@pytest.mark.parametrize("first", [0, 1])
def test_grades_and_verdicts_are_refused_together_where_lower_is_better(tmp_path, first):
    ids = list("abcde")
    tables = [
        pd.DataFrame({"id": ids, "judge": "owl", "score": [1, 2, 3, 4, 5]}),
        pd.DataFrame({"id": ids, "judge": "lark", "score": ["no", "no", "no", "yes", "yes"]}),
    ]
    refused = "owl gives grades and lark one of two verdicts"
    with pytest.raises(InputError, match=refused):
        read_study(*tables, lower_is_better="all")
    with pytest.raises(InputError, match=refused):
        read_study(read_study(*tables), lower_is_better="all")
    add(path := tmp_path / "study", tables[first], lower_is_better="all")
    with pytest.raises(InputError, match=refused):
        add(path, tables[1 - first])
    assert len(read_study(path).batches) == 1


def test_a_batch_that_is_taken_out_leaves_the_study_as_it_was_in_the_trash(tmp_path):
    first, second, _ = days(0)
    add(path := tmp_path / "study", first)
    (batch,) = add(path, second)
    stale = read_study(path)
    trashed = StudyFolder(path).revise(lambda study: without_batch(study, batch.id))
    assert held(read_study(trashed)) == held(stale)
    with pytest.raises(InputError, match="has changed since it was read"):
        save_study(stale, path)
    assert held(read_study(path)) == held(read_study(first))


@pytest.mark.parametrize("name", ["study", "study.judgeviz"])
@pytest.mark.parametrize("months", [1, 2])
def test_a_misread_batch_is_replaced_by_its_file_in_a_new_reading(tmp_path, file, name, months):
    rows = "item,judge,score,second\n{0}1,owl,1,2\n{0}2,owl,5,4\n{0}3,owl,3,3\n"
    files = [file(rows.format(month), f"{month}.csv") for month in ("march", "april")[-months:]]
    right = {"score": "score", "gold": "second"}
    for earlier in files[:-1]:
        add(tmp_path / name, earlier, columns=right)
    add(path := tmp_path / name, files[-1], columns={"score": "second", "gold": []})
    misread = held(read_study(path))

    with pytest.raises(InputError, match=r'no batch called "may"\. Its batches are .*"april.csv"'):
        add(path, files[-1], replaces="may")
    (batch,) = add(path, files[-1], replaces="april.csv", columns=right)
    assert (batch.name, len(read_study(path).batches)) == ("april.csv", months)
    assert held(read_study(path)) == held(read_study(*files, columns=right))
    (trashed,) = (tmp_path / ".judgeviz-trash").iterdir()
    assert held(read_study(trashed)) == misread


def test_a_rating_that_a_batch_corrected_stands_again_without_it():
    table = pd.DataFrame({"item": ["a", "b"], "score": [1, 5], "human": [2, 5]})
    study = read_study(table, gold=pd.DataFrame({"item": ["a"], "human": [3]}), repeats="last")
    assert without_batch(study, study.batches[1].id).gold_for(None).means.tolist() == [2, 5]


def test_a_question_about_piped_scores_adds_nothing_until_it_is_answered(
    tmp_path, monkeypatch, capsys
):
    def run(*arguments):
        piped = io.BytesIO(b"id,date,score\na,03/04/2025,1\nb,04/04/2025,5\n")
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))
        with pytest.raises(SystemExit) as ended:
            main(list(arguments))
        return ended.value.code, capsys.readouterr().err

    status, asked = run("add", str(path := tmp_path / "study"), "-", "--batch", "April")
    assert (status, path.exists()) == (2, False)
    assert run(*shlex.split(asked.splitlines()[3])[1:])[0] == 0
    study = read_study(path)
    assert [batch.name for batch in study.batches] == ["April"]
    assert study.decisions["time"].dt.strftime("%d %B").tolist() == ["03 April", "04 April"]

"""The same responses, judged again on later days, are no more evidence than on the first day."""

import re
from dataclasses import replace
from itertools import product

import pytest

import judgeviz
from tests.support.commands import command
from tests.support.figures import VIEWS, figures, same
from tests.support.uneven import seeds, uneven_study


def _with_texts(uneven):
    scores = uneven.scores.assign(time="2026-03-01")
    for column in ("response_a", "response_b") if uneven.kind == "pairwise" else ("response",):
        if column not in scores:
            scores[column] = f"The {column} to " + scores["item"]
    return replace(uneven, scores=scores)


def _once_and_thrice(uneven, folder):
    path = uneven.save(folder)
    once = judgeviz.read_study(path)
    for day in ("2026-03-02", "2026-03-03"):
        options = {"nominal": True} if uneven.kind == "nominal" else {}
        judgeviz.add(path, uneven.scores.assign(time=day), **options)
    return once, judgeviz.read_study(path)


@pytest.mark.parametrize(("seed", "view"), list(product(seeds(6), VIEWS)))
def test_repeats_give_no_figure_an_interval_that_it_lacked(seed, view, tmp_path):
    old, new = (_once_and_thrice(_with_texts(uneven_study(seed, m)), tmp_path) for m in (0, 1))
    assert len(old[1].items) == 3 * len(old[0].items)
    once, thrice = (figures(view, *months, intervals=True) for months in zip(old, new, strict=True))
    gained = [name for name in thrice.keys() - once.keys() if name[-1].endswith("low")]
    assert not sorted(" / ".join(name) for name in gained)
    counts = [name for name in once if name[-1] in ("items", "matched", "unmatched", "labelled")]
    assert not [name for name in counts if not same(thrice.get(name), once[name])]


@pytest.mark.parametrize(("seed", "has_gold"), list(product(seeds(3), (True, False))))
def test_the_report_counts_each_response_once(seed, has_gold, tmp_path):
    uneven = _with_texts(uneven_study(seed))
    uneven = uneven if has_gold else replace(uneven, gold=uneven.gold[:0])
    openings = set()
    for days, study in enumerate(_once_and_thrice(uneven, tmp_path)):
        judgeviz.save_study(study, path := tmp_path / f"copy-{days}")
        command("audit", path, "--html", report := tmp_path / f"{days}.html")
        openings.add(re.search(r"This report checks [^<]*", report.read_text("utf-8"))[0])
    assert len(openings) == 1

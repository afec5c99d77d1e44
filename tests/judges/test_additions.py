"""A second run into a study that has answered part of it."""

from judgeviz.judges.fitting import SHORTENED

PAIRS = "item,source,translation,again,anew\na,Il pleut.,It rains.,Rain falls.,It is raining.\n"


def noise(**settings):
    return {"kind": "noise", "kinds": [], "harmless": []} | settings


def test_a_new_temperature_keeps_the_notes_on_its_items(judge, spec, file, even_judge):
    even_judge.room = 300
    items = file(f"item,review\nlong,{'Fine soup. ' * 100}\nshort,Fine.\n")
    for temperature in (0.7, 0):
        asked = spec(items=items, too_long="shorten", temperatures=[temperature])
        decisions = judge(asked, even_judge).decisions

    assert len(even_judge.read) == 2
    assert decisions.loc[decisions["note"] == SHORTENED, "item"].tolist() == ["long"] * 6


def test_a_new_seed_shows_the_text_that_the_judge_read(judge, spec, file, even_judge):
    items, padded = file("item,review\na,Fine.\n"), noise(harmless=["padding"])
    for seed in (0, 1):
        study = judge(spec(items=items, experiment=padded, seed=seed), even_judge)

    (shown,) = study.decisions["shown"].dropna().unique()
    assert (len(study.conditions), len(even_judge.read)) == (4, 2)
    assert f"Review: {shown}\n" in even_judge.read[1]

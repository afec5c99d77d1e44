"""Paraphrases that a model writes, kept as a column of the items."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from judgeviz.judges.backend import Answer, Request
from judgeviz.judges.connect import Connect
from judgeviz.judges.plan import Plan
from judgeviz.judges.prompts import Prompt
from judgeviz.judges.spec import Noise
from judgeviz.study import store

_ASK = "Rewrite this text in other words. Keep its meaning, and write nothing else.\n\nText: "


def write_paraphrases(plan: Plan, folder: Path, connect: Connect) -> bool:
    """Whether any were written. One that was cut off is not kept, so its item goes unscored."""
    noise, texts = plan.spec.experiment, plan.to_paraphrase
    if texts.empty or not isinstance(noise, Noise) or not noise.paraphraser:
        return False
    longest = 16 + int(texts.str.len().max()) // 2
    answers = connect(noise.paraphraser, plan.spec).generate(
        [Request(Prompt(_ASK + text, "Rewritten:", ()), 0, 1, longest, 0) for text in texts]
    )
    written = [a.text.strip() if isinstance(a, Answer) and not a.cut_off else "" for a in answers]
    column = str(noise.paraphrase_column(plan.columns[plan.spec.judged_field]))
    with store.writing(folder):
        study = store.load_study(folder)
        items = study.items.copy()
        items.loc[texts.index, column] = pd.Series(written, texts.index, dtype="str")
        store.replace_contents(replace(study, items=items), folder)
    return True

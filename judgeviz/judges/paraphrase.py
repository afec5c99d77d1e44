"""Paraphrases that a model writes, kept as a column of the items."""

import pandas as pd

from judgeviz.ingest.answers.asides import after_reasoning
from judgeviz.judges.backend import Answer, Backend, Budget, Request
from judgeviz.judges.connect import Connect
from judgeviz.judges.plan import Plan
from judgeviz.judges.prompts import Prompt
from judgeviz.judges.spec import Noise

_ASK = "Rewrite this text in other words. Keep its meaning, and write nothing else.\n\nText: "


def write_paraphrases(plan: Plan, connect: Connect, budget: Budget) -> pd.DataFrame | None:
    """Those that the study lacks, by item. An item goes unscored if its text is too long for the
    model, or its paraphrase was cut off."""
    noise, texts = plan.spec.experiment, plan.to_paraphrase
    if texts.empty or not isinstance(noise, Noise) or not noise.paraphraser:
        return None
    column = str(noise.paraphrase_column(plan.columns[plan.spec.judged_field]))
    budget.spend(len(texts))
    return _reworded(texts, connect(noise.paraphraser)).to_frame(column)


def _reworded(texts: pd.Series, backend: Backend) -> pd.Series:
    prompts = texts.map(lambda text: Prompt(_ASK + text, "Rewritten:", ()))
    lengths = 16 + texts.str.len() // 2
    fits = list(map(backend.fits, prompts, lengths))
    longest = int(max(lengths[fits], default=0))
    answers = backend.generate([Request(prompt, 0, 1, longest, 0) for prompt in prompts[fits]])
    written = pd.Series("", texts.index, dtype="str")
    written[fits] = [
        after_reasoning(a.text) if isinstance(a, Answer) and not a.cut_off else "" for a in answers
    ]
    return written

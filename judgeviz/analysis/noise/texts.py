"""The texts that a judge was shown, before and after a change."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from judgeviz.study.condition import Condition
from judgeviz.study.study import Study


def shown_texts(study: Study, condition: Condition) -> pd.DataFrame:
    """Each item's first run that has a text, indexed by the item's place in the study."""
    rows = study.decisions_of(condition).dropna(subset="shown").sort_values("run", kind="stable")
    rows = rows.drop_duplicates("item")
    columns = {"shown": rows["shown"].astype("str").array, "score": rows["score"].array}
    return pd.DataFrame(columns, index=rows["item"].array.codes.astype(np.int64)).sort_index()


def clean_texts(study: Study, clean: Condition, probes: Sequence[Condition]) -> pd.Series:
    """As the clean condition showed them, or else the item column that the probes changed."""
    as_shown, items = shown_texts(study, clean)["shown"], study.items.reset_index(drop=True)
    if len(as_shown) or items.columns.empty:
        return as_shown
    for probe in probes:
        if probe.provenance.changed in items:
            return items[probe.provenance.changed].dropna()
    changed = pd.concat([shown_texts(study, probe)["shown"].head(20) for probe in probes])
    alike = {name: _shared_words(column[changed.index], changed) for name, column in items.items()}
    column = max(alike, key=lambda name: alike[name])
    return items[column].dropna() if alike[column] > len(changed) / 4 else as_shown


def before_and_after(study: Study, clean: Condition, probe: Condition) -> pd.DataFrame:
    """Each item's two texts and first scores, the furthest moved first."""
    after, scores = shown_texts(study, probe), study.scores(clean)
    before = scores.keep(scores.turn == 0).means[after.index]
    order = np.argsort(-np.abs(after["score"].to_numpy() - before), kind="stable")
    after, before = after.iloc[order], before[order]

    def named(values: Iterable[float]) -> list[str]:
        return ["unscored" if np.isnan(v) else clean.scale.name_of(v) for v in values]

    return pd.DataFrame(
        {
            "Item": study.items.index[after.index],
            "Before": clean_texts(study, clean, [probe]).reindex(after.index).array,
            "Score": named(before),
            "After": after["shown"].array,
            "New score": named(after["score"]),
        }
    )


def _shared_words(first: pd.Series, second: pd.Series) -> float:
    words = (texts.fillna("").str.lower().str.split().map(set) for texts in (first, second))
    return sum(len(a & b) / max(len(a | b), 1) for a, b in zip(*words, strict=True))

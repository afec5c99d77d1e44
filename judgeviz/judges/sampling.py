"""Which of a study's items a run judges, and in what order."""

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Ints
from judgeviz.errors import InputError
from judgeviz.judges.spec import Probes, RunSpec
from judgeviz.study.gold import Gold
from judgeviz.study.study import Study


def item_order(spec: RunSpec, study: Study, gold: Gold | None, has_text: Bools) -> Ints:
    """All that the run may judge, in a seeded order, so that any start of it is a fair sample."""
    return _shuffled(spec, study, gold, has_text, np.random.default_rng(spec.seed))


def sample_of(
    spec: RunSpec, study: Study, gold: Gold | None, has_text: Bools, judged: Bools
) -> Ints:
    """One item from each of `sample` equal stretches of gold. Items that are `judged` already
    stand in for others, so that a larger sample asks only for the difference."""
    random = np.random.default_rng(spec.seed)
    order, wanted = _shuffled(spec, study, gold, has_text, random), spec.sample
    if wanted is None or wanted >= len(order):
        return order
    order = order[has_text[order]]
    if gold is None or wanted >= len(order) or isinstance(spec.experiment, Probes):
        picks = spare = order[:wanted]
    else:
        ranked = order[np.argsort(gold.means[order], kind="stable")]  # Items without gold go last.
        edges = np.linspace(0, max(wanted, gold.covered[order].sum()), wanted + 1).astype(int)
        drawn = ranked[random.integers(edges[:-1], edges[1:])]
        picks = random.permutation(drawn)
        has_one = np.add.reduceat(judged[ranked[: edges[-1]]], edges[:-1]) > 0
        spare = picks[np.argsort(np.isin(picks, drawn[has_one]), kind="stable")]
    kept = order[judged[order]]
    if judged[picks].all() or np.isin(kept, picks).all() or isinstance(spec.experiment, Probes):
        return picks
    return np.r_[kept, spare[~judged[spare]]][:wanted]


def may_be_judged(spec: RunSpec, ids: pd.Index) -> Bools:
    """The items that a spec is `only` for, less its worked examples, whose answers it was told."""
    allowed = ids.isin(spec.only) if spec.only else np.ones(len(ids), dtype=bool)
    return allowed & ~ids.isin([example.item for example in spec.task.examples])


def _shuffled(
    spec: RunSpec, study: Study, gold: Gold | None, has_text: Bools, random: np.random.Generator
) -> Ints:
    ids = study.items.index
    if len(unknown := pd.Index(spec.only or []).difference(ids)):
        raise InputError(f'`only` names "{unknown[0]}", which is not an item.')
    allowed = may_be_judged(spec, ids)
    if isinstance(spec.experiment, Probes):
        allowed = study.responses.once(allowed & has_text)
    order = random.permutation(len(ids))
    order = order[allowed[order]]
    if not isinstance(spec.experiment, Probes):
        return order
    # A call on an item with gold also counts towards agreement.
    return order[np.argsort(~gold.covered[order], kind="stable")] if gold else order

"""Verdicts that name a position, as verdicts that name a response."""

from dataclasses import replace

import numpy as np

from judgeviz.study.experiments import pair_order
from judgeviz.study.notice import Notice
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

_BY_RESPONSE = {"first,tie,second": "a,tie,b", "first,second": "a,b"}


def by_response(study: Study) -> Study:
    """With the order `ba`, the response that came first is b."""
    renamed = {
        c.id: replace(c, scale=Scale.parse(_BY_RESPONSE[str(c.scale).lower()]))
        for c in study.conditions
        if str(c.scale).lower() in _BY_RESPONSE and pair_order(c) in ("ab", "ba")
    }
    if not renamed:
        return study
    ids = {old: new.id for old, new in renamed.items()}
    swapped = {old: new.scale.high for old, new in renamed.items() if pair_order(new) == "ba"}
    owner, scores = study.decisions["condition"].astype("str"), study.decisions["score"]
    top = owner.map(swapped).to_numpy(float)
    note = (
        'The verdicts "first" and "second" were read with their order, so that a and b always '
        "name the same responses."
    )
    return replace(
        study,
        conditions=tuple(dict.fromkeys(renamed.get(c.id, c) for c in study.conditions)),
        decisions=study.decisions.assign(
            condition=owner.replace(ids), score=np.where(np.isnan(top), scores, top - scores)
        ),
        probabilities={
            ids.get(key, key): replace(stored, logprobs=stored.logprobs[:, ::-1])
            if key in swapped
            else stored
            for key, stored in study.probabilities.items()
        },
        notices=(*study.notices, Notice("reading", note)),
    )

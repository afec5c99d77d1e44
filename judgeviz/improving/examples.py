"""What the labelled items can teach a judge: worked examples, and the raters' notes."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np
import pandas as pd

from judgeviz.errors import InputError
from judgeviz.judges.items import hidden_columns, item_table, note_columns
from judgeviz.judges.spec import RunSpec
from judgeviz.judges.tasks import Example
from judgeviz.study.gold import Gold
from judgeviz.study.grid import Grid
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

_MOST_LEVELS = 5
_LONG_EXAMPLE = 1500


def shown_columns(spec: RunSpec, study: Study) -> dict[str, str]:
    """The column for each field that the judge reads. A function may read any."""
    if spec.task.is_for_a_function:
        hidden = ["group", *hidden_columns(study, spec)]
        columns = [column for column in study.items if column not in hidden]
        renamed = {name: spec.fields.get(name, name) for name in spec.task.placeholders}
        return dict(zip(columns, columns, strict=True)) | renamed
    return {name: spec.fields.get(name, name) for name in spec.task.placeholders}


def item_texts(study: Study, columns: Mapping[str, str], ids: pd.Index) -> pd.DataFrame:
    """A row for each of these items, and a column for each field."""
    rows = item_table(study).loc[ids].fillna("")
    return pd.DataFrame({name: rows[column] for name, column in columns.items()}, rows.index)


def with_notes_on_gold(study: Study, spec: RunSpec) -> Study:
    """A note on a label may give the label away, so it must not be among what the judge gets."""
    if not (columns := note_columns(study, spec)):
        return study
    notes = study.items[columns].bfill(axis=1)[columns[0]]
    of_ratings = pd.Series(notes.to_numpy(object)[study.gold["item"].cat.codes])
    if "note" in study.gold:
        of_ratings = study.gold["note"].astype(object).fillna(of_ratings)
    gold = study.gold.assign(note=of_ratings.astype("str"))
    return replace(study, items=study.items.drop(columns=columns), gold=gold)


def raters_notes(study: Study, spec: RunSpec) -> dict[str, str]:
    """What the raters wrote about each item that has a note, for the spec's criterion."""
    study = with_notes_on_gold(study, spec)
    if "note" not in study.gold:
        return {}
    rows = study.gold_in_force
    rows = rows[rows["criterion"] == study.gold_key(spec.criterion)]
    notes = rows[["item", "note"]].dropna().astype("str").drop_duplicates()
    notes = notes[notes["note"].str.strip() != ""]
    return dict(notes.groupby("item")["note"].agg(" / ".join))


def as_examples(study: Study, gold: Gold, scale: Scale, texts: pd.DataFrame) -> tuple[Example, ...]:
    """The items of `texts`, each with its gold as the answer of a judge on this scale."""
    places = study.items.index.get_indexer(texts.index)
    positions = scale.position(Grid(scale, gold.scale).in_judge_units(gold.right_answers[places]))
    if len(tied := texts.index[np.isnan(positions)]):
        raise InputError(
            f'The raters are tied on "{tied[0]}", so it has no right answer to show. Settle it on '
            "the Label page, or choose another example."
        )
    return tuple(
        Example(item=item, fields=fields, position=position)
        for (item, fields), position in zip(
            texts.to_dict("index").items(), positions.clip(0, 1).tolist(), strict=True
        )
    )


def spanning_examples(
    study: Study, gold: Gold, scale: Scale, texts: pd.DataFrame, count: int
) -> tuple[Example, ...]:
    """So many of the items, spread over gold's levels. Short ones on which the raters agree come
    first, and those on which they are tied are left out."""
    answers = gold.right_answers
    texts = texts[np.isfinite(answers[study.items.index.get_indexer(texts.index)])]
    places = study.items.index.get_indexer(texts.index)
    spread = pd.Series(gold.value).groupby(gold.item).std(ddof=0)[places].to_numpy()
    lengths = texts.map(len).sum(axis=1).to_numpy()
    order = np.lexsort((spread, np.maximum(lengths, _LONG_EXAMPLE)))
    size = min(gold.scale.size, _MOST_LEVELS, count) if gold.scale.ordered else gold.scale.size
    levels = gold.scale.bin(answers[places[order]], size)
    in_turn = chain.from_iterable(zip_longest(*(order[levels == at] for at in np.unique(levels))))
    chosen = [place for place in in_turn if place is not None][:count]
    # In the items' own random order, as a model copies a run of rising answers.
    return as_examples(study, gold, scale, texts.iloc[sorted(chosen)])

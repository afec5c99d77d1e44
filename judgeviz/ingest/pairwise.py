"""A pair's verdicts, however they name the winner, as a, tie and b."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from judgeviz.ingest import names, wide
from judgeviz.ingest.columns import Column, logprob_columns, survey
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.mapped_table import MappedTable
from judgeviz.ingest.questions import Choice, UnsureError, quoted
from judgeviz.study import customary
from judgeviz.study.experiments import pair_order
from judgeviz.study.mapping import Mapping
from judgeviz.study.notice import Notice
from judgeviz.study.same_text import plainly_spelled
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

# How many levels a rating of which response is better may have.
RATING_SIZES = range(4, 12)
_BY_RESPONSE = {2: "a,b", 3: "a,tie,b"}
ORDERS = names.words("order ordering position orientation direction")
SWAPS = names.words("swap swapped flip flipped reversed")
_NAMES_THE_SLOT = names.words("displayed shown presented slot")
_NAMES_THE_RESPONSE = names.words("mapped remapped canonical unswapped")
_LETTERED = "the verdicts were read as a for the pair's first response, b for its second, or a tie."
CODE_MEANINGS = {
    "1 is the first response, 2 the second and 0 a tie": customary.TIE_IS_0,
    "0 is the first response, 1 the second and 2 a tie": customary.TIE_IS_2,
}
_CODES = {"1": "a", "2": "b", "0": "tie", "1.0": "a", "2.0": "b", "0.0": "tie"}


def by_side(sources: Sequence[MappedTable], beside: Sequence[Scale]) -> list[MappedTable]:
    """Where the verdict is the winning system's name, or the number of its response. `beside` are
    the scales of a study that the sources join."""
    verdicts = [(s, survey(s.table)[c]) for s in sources for c in (*s.scored, *s.roles["gold"])]
    numbers = {number for _, column in verdicts for number in np.unique(column.numbers)[:5]}
    if numbers - {-1} == {1, 2, 3} and not beside:
        _check_for_three_codes(sources)
    coded = bool(numbers) and numbers <= {0, 1, 2}
    if beside:
        coded = coded and numbers != {0, 1} and _are_pairs_as_before(sources, numbers, beside)
    else:
        coded = coded and 2 in numbers and _are_pairs(sources, numbers)
    return [_rewritten(source, coded) for source in sources]


def with_sides_lettered(table: Table, titles: Sequence[str], declared: Scale | None) -> Table:
    """For verdicts that are known to be on pairs, where they are numbers."""
    columns = survey(table)
    if not (numbered := [title for title in titles if columns[title].numbers_a_side]):
        return table
    has_zeros = any(0 in columns[title].numbers for title in numbered)
    if has_zeros and (declared is None or str(declared) == customary.TIE_IS_2):
        raise UnsureError(
            f'{table.name}: is 0 a tie in "{numbered[0]}"? If it is the first response, write the '
            "verdicts as a, tie and b.",
            [Choice("Yes, and 1 and 2 name the responses", {"scale": customary.TIE_IS_0})],
        )
    coded = {title: table.cells[title].replace(_CODES) for title in numbered}
    return replace(table, cells=table.cells.assign(**coded), notes=(*table.notes, _LETTERED))


def _are_pairs_as_before(
    sources: Sequence[MappedTable], numbers: set[float], beside: Sequence[Scale]
) -> bool:
    if sources[0].has_scores and any(map(customary.has_numbered_ends, beside)):
        return False
    if any(map(customary.spells_sides, beside)):
        if 0 not in numbers or _are_pairs(sources, numbers):
            return True
        key = "scale" if sources[0].has_scores else "gold_scale"
        raise _what_codes_mean(sources[0], key)
    as_grades = any(not scale.labels and scale.high == 2 for scale in beside)
    if as_grades and 2 in numbers and _are_pairs(sources, numbers):
        raise _what_codes_mean(sources[0], "scale")
    return False


def _what_codes_mean(source: MappedTable, key: str) -> UnsureError:
    meanings = CODE_MEANINGS | {
        "They are in order, as grades are, or with the tie in the middle": "0-2"
    }
    title = (source.scored or source.roles["gold"])[0]
    return UnsureError(
        f'{source.table.name}: what do 0, 1 and 2 mean in "{title}"?',
        [Choice(words, {key: scale}) for words, scale in meanings.items()],
    )


def _check_for_three_codes(sources: Sequence[MappedTable]) -> None:
    """A row with one score and two responses may give the winner's number, and 3 for a tie."""
    for source in (source for source in sources if len(source.scored) == 1):
        sides = wide.counterparts(source.table, [("1",), ("2",)])
        if any({*names.RESPONSE, *names.SIDE_SYSTEMS}.intersection(s.split("_")) for s in sides):
            raise UnsureError(
                f'{source.table.name}: what do 1, 2 and 3 mean in "{source.scored[0]}"?',
                [
                    Choice(
                        "1 is the first response, 2 the second and 3 a tie",
                        {"scale": customary.TIE_IS_3},
                    ),
                    Choice("They are in order, as grades are", {"scale": "1-3"}),
                ],
            )


def _are_pairs(sources: Sequence[MappedTable], numbers: set[float]) -> bool:
    """Beside a response 1 and a response 2, those numbers name them and 0 is neither."""
    picked = None
    for source in sources:
        columns, sides = survey(source.table), source.columns("response_a", "system_a")
        reasons = [
            cell for title in source.columns("reasoning")[:1] for cell in columns[title].cells
        ]
        numbered = pd.Series(reasons, dtype="str").str.contains(
            r"(?i)(?:response|answer|assistant) ?[12]\b"
        )
        if any("1" in names.words_of(title) for title in sides) or (
            reasons and numbered.mean() > 0.5
        ):
            return True
        for column in (columns[title] for title in source.scored):
            if 0 not in numbers and any(map(customary.is_tie, column.counts)):
                return True
            if (sides and len(source.scored) == 1) or column.words & names.WINNER:
                picked = source
    if picked and 0 in numbers:
        raise _what_codes_mean(picked, "scale")
    return picked is not None


def _rewritten(source: MappedTable, coded: bool) -> MappedTable:
    cells, changed = source.table.cells, {}
    systems = [plainly_spelled(cells[title]) for title in source.columns("system_a", "system_b")]
    for title in (*source.scored, *source.roles["gold"]):
        verdicts = cells[title]
        won = [(plainly_spelled(verdicts) == system) & (system != "") for system in systems]
        if len(won) == 2 and (won[0] | won[1]).any():
            verdicts = verdicts.mask(won[1], "b").mask(won[0], "a")
        elif coded:
            verdicts = verdicts.replace(_CODES)
        if not verdicts.equals(cells[title]):
            changed[title] = verdicts
    if not changed:
        return source
    notes = (*source.table.notes, _LETTERED)
    return replace(source, table=replace(source.table, cells=cells.assign(**changed), notes=notes))


def by_order(
    sources: Sequence[MappedTable], mapping: Mapping, study: Study | None
) -> tuple[list[MappedTable], Mapping]:
    """With the order as ab or ba, and with verdicts that name a position turned back."""
    if study and not mapping.scale and (before := _stated_before(sources, study)):
        mapping = mapping.changed(scale=before)
    declared = mapping.parsed(mapping.scale)
    turned = [_turned_back(source, declared) for source in sources]
    # `by_response` turns a numbered scale, which later files take as it was declared.
    is_turned = turned != [*sources] and not customary.has_numbered_ends(declared)
    if is_turned and (lettered := lettered_scale(declared)):
        mapping = mapping.changed(scale=lettered)
    return turned, mapping


def _stated_before(sources: Sequence[MappedTable], study: Study) -> str | None:
    """A scale of positions that an earlier file had and these are on. The study keeps its verdicts
    by response, so its own scale does not say that they have to be turned back."""
    stated = (b.mapping.parsed(b.mapping.scale) for b in reversed(study.batches) if b.mapping)
    for scale in filter(lettered_scale, stated):
        verdicts = [survey(source.table)[title] for source in sources for title in source.scored]
        if customary.has_numbered_ends(scale):
            fits = [column.kind == "numbers" for column in verdicts]
        else:
            fits = [bool(lettered_scale(column.labels)) for column in verdicts]
        if fits and all(fits):
            return str(scale)
    return None


def lettered_scale(scale: Scale | None) -> str | None:
    """The scale of responses for one of positions, such as first and second or left and right."""
    start = customary.meaning(scale.labels[0]) if scale and scale.labels else None
    by_slot = start == customary.Meaning(customary.SLOT, -1)
    if not (scale and by_slot):
        return None
    if customary.has_numbered_ends(scale):
        return customary.with_sides([*map(customary.as_written, scale.labels)])
    return _BY_RESPONSE.get(scale.size)


def _turned_back(source: MappedTable, declared: Scale | None) -> MappedTable:
    table = source.table
    if table.export or not source.roles.get("order") or logprob_columns(table):
        return source
    columns, cells = survey(table), table.cells
    order, verdicts = columns[source.roles["order"][0]], [columns[t] for t in source.scored]
    spellings = order_spellings(order)
    is_numbered = customary.has_numbered_ends(declared) or all(map(rates_a_preference, verdicts))
    if spellings and verdicts and is_numbered:
        # `by_response` turns these, once their scale is known.
        shown = {order.title: cells[order.title].replace(spellings)}
        return replace(source, table=replace(table, cells=cells.assign(**shown)))
    if not (spellings and verdicts and all(map(picks_one_of_two, verdicts))):
        return source
    by_slot = [column.title for column in verdicts if _is_by_slot(source, column, order, declared)]
    if not (by_slot or is_spelled_otherwise(order)):
        return source
    shown = cells[order.title].replace(spellings)
    changed = {order.title: shown}
    for title in by_slot:
        first, second = (
            cells[title].replace({cell: _side(cell, sides) for cell in cells[title].unique()})
            for sides in ("ab", "ba")
        )
        changed[title] = first.mask(shown.str.lower() == "ba", second)
    note = (
        f"{quoted(by_slot)} was read as a position, and turned back where the pair was swapped."
        if by_slot
        else "a verdict was read as naming the same response in both orders."
    )
    table = replace(table, cells=cells.assign(**changed), notes=(*table.notes, note))
    return replace(source, table=table)


def _is_by_slot(
    source: MappedTable, verdicts: Column, order: Column, declared: Scale | None
) -> bool:
    """Taken wrongly, a judge that always picks the first would seem never to change its mind."""
    assert verdicts.labels
    if not customary.spells_sides(verdicts.labels):
        return is_spelled_otherwise(order)  # Otherwise `by_response` turns them.
    if lettered_scale(declared):
        return True
    if (named := names_the_slot(verdicts)) is not None:
        return named
    if str(declared) in _BY_RESPONSE.values() or not is_spelled_otherwise(order):
        return False  # Beside ab and ba, a and b are the responses.
    said = (cell for title in source.scored for cell in source.table.coded(title).cat.categories)
    tie = "tie," if any(map(customary.is_tie, said)) else ""
    as_listed = Choice.mapping("The first in its row, which lists the responses as shown", order=[])
    raise UnsureError(
        f'{source.table.name}: pairs were shown in both orders, as "{order.title}" says. What is '
        f'"{verdicts.labels.labels[0]}" in "{verdicts.title}"?',
        [
            Choice("Whichever response was shown first", {"scale": f"first,{tie}second"}),
            Choice("The same response in both orders", {"scale": f"a,{tie}b"}),
            *([] if source.item.duplicated().any() else [as_listed]),
        ],
    )


def _side(verdict: str, shown: str) -> str:
    """The response in the position that the verdict names."""
    meant = customary.meaning("second" if verdict.lower() == "right" else verdict)
    if meant and meant.family in (customary.PAIR, customary.SLOT):
        return shown[meant.rank > 0]
    return "tie" if customary.is_tie(verdict) else verdict


def by_response(study: Study) -> Study:
    """With the order `ba`, the response that came first is b."""
    renamed = {
        c.id: replace(c, scale=Scale.parse(lettered))
        for c in study.conditions
        if (lettered := lettered_scale(c.scale))
        if pair_order(c) in ("ab", "ba") or customary.has_numbered_ends(c.scale)
    }
    if not renamed:
        return study
    ids = {old: new.id for old, new in renamed.items()}
    swapped = {old: new.scale.high for old, new in renamed.items() if pair_order(new) == "ba"}
    owner, scores = study.decisions["condition"].astype("str"), study.decisions["score"]
    top = owner.map(swapped).to_numpy(float)
    note = (
        "Verdicts that name a position were read with their order, so that a and b always name "
        "the same responses."
    )
    return replace(
        study,
        conditions=tuple(dict.fromkeys(renamed.get(c.id, c) for c in study.conditions)),
        gold_scales={key: _by_side(scale) for key, scale in study.gold_scales.items()},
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


def _by_side(gold: Scale) -> Scale:
    """People rated the pair as it is listed, so its first response is a."""
    lettered = lettered_scale(gold)
    return Scale.parse(lettered) if lettered and customary.has_numbered_ends(gold) else gold


def order_spellings(column: Column) -> dict[str, str]:
    """Each cell as ab or ba, if all of them are an order."""
    is_a_flag = column.words & SWAPS or not column.words & ORDERS
    meant = {word: order for order, words in names.OF_AN_ORDER.items() for word in words.split()}
    flags: dict[bool | None, str] = {False: "ab", True: "ba"} if is_a_flag else {}
    found = {
        cell: meant.get(names.plain_name(cell)) or flags.get(customary.truth_of(cell), "")
        for cell in column.counts
    }
    return found if all(found.values()) else {}


def is_spelled_otherwise(order: Column) -> bool:
    return not {cell.lower() for cell in order.counts} <= {"ab", "ba"}


def picks_one_of_two(column: Column) -> bool:
    """As a or b, or as first or second, and with no degrees."""
    return column.names_a_side and bool(column.labels and column.labels.size <= 3)


def rates_a_preference(column: Column) -> bool:
    """As a "preference" from 1 to 7 does."""
    is_named = bool(column.words & names.WINNER) and column.kind == "numbers"
    return is_named and len(np.unique(column.numbers)) in RATING_SIZES


def names_the_slot(verdicts: Column) -> bool | None:
    """Whether its A is the response that was shown first, if its name says."""
    by_slot, by_response = (
        bool(verdicts.words & said) for said in (_NAMES_THE_SLOT, _NAMES_THE_RESPONSE)
    )
    return None if by_slot == by_response else by_slot

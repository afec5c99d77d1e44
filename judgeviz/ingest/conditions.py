"""Entries divided into conditions and gold, each with the scale that was declared for it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from judgeviz import limits
from judgeviz.errors import InputError
from judgeviz.ingest import names, wide
from judgeviz.ingest.columns import survey
from judgeviz.ingest.entries import SETTING
from judgeviz.ingest.exports.common import are_remarks
from judgeviz.ingest.formats.table import Export, categories
from judgeviz.ingest.keys import combined
from judgeviz.ingest.logprobs import offered_scale
from judgeviz.ingest.mapped_table import MappedTable
from judgeviz.ingest.questions import MOST_CHOICES, Choice, UnsureError, quoted
from judgeviz.ingest.scales import declared_scale
from judgeviz.ingest.scores import RawScores
from judgeviz.numerals import MISSING, to_numbers
from judgeviz.study.condition import Condition, Provenance, Setting
from judgeviz.study.customary import customary_scale, likely_order
from judgeviz.study.experiments import CLEAN, NOISE, NOISE_LEVEL, SNR
from judgeviz.study.mapping import EVERY_CRITERION, Mapping
from judgeviz.study.numeric_scales import scale_of
from judgeviz.study.scale import Scale
from judgeviz.study.study import ANY_CRITERION, Study

# Gold that names no criterion is for the one score that is named for none either.
_OVERALL = names.OVERALL | names.JUDGE | names.words("score rating")
# As in "Clarity (1-5)", `clarity_1to5` and `score_0_10`.
_SCALE_IN_A_TITLE = re.compile(
    r"(?i)[(\[]([01]) ?(?:-|\u2013|to) ?(\d{1,3})[)\]]|[ _]([01])[ _]?to[ _]?(\d{1,3})$"
    r"|(?:score|rating)[ _]([01])[_-](5|10|100)$"
)
_TOP = re.compile(r"max(?:imum)?_(?:score|points|rating|marks?)|(?:score|scale)_max|out_of")
_CONDITION_KEYS = ("file", "judge", "variant", "criterion", "scale", "temperature")


def spellings_of(human: str, judges: pd.Index) -> set[str]:
    """The judges' names that mean this person, in any case or any way of writing a number."""
    if human in judges:
        return {human}
    same_number = to_numbers(judges) == to_numbers(pd.Index([human]))[0]
    return set(judges[(judges.str.casefold() == human.casefold()) | same_number])


def split_off_people(
    entries: pd.DataFrame, humans: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The judges' entries, and the people's."""
    judges, chosen = entries["judge"].cat.categories, set()
    for human in humans:
        if not (alike := spellings_of(human, judges)):
            raise InputError(
                f'"{human}" is marked as a person, and is not among the judges: '
                f"{', '.join(judges[:20])}."
            )
        chosen |= alike
    if not chosen:
        return entries, entries[:0]
    people = entries["judge"].isin(chosen)
    if people.all():
        raise InputError(
            "Every judge is marked as a person, which leaves none to audit. A file of people's "
            "ratings is gold, to be given beside a judge's scores."
        )
    return entries[~people].reset_index(drop=True), entries[people]


def judged_series(
    entries: pd.DataFrame, sources: dict[str, MappedTable], mapping: Mapping, study: Study | None
) -> dict[RawScores, Scale | None]:
    keys = [name for name in entries if name in _CONDITION_KEYS or name.startswith(SETTING)]
    grouped = entries.groupby(combined(entries[keys]), sort=False)
    limits.check_study_size(len(entries), grouped.ngroups)
    default, found = mapping.parsed(mapping.scale), dict[RawScores, Scale | None]()
    for _, rows in grouped:
        source = sources[rows["file"].iloc[0]]
        scored = bool(source.scored)
        from_answers = not scored and bool(source.roles["answer"])
        series = RawScores(rows, from_answers, pattern=mapping.answer_pattern)
        if named := mapping.named_scale(series.first["judge"], series.first["criterion"]):
            found[series] = named
            continue
        usual = default or _in_title(series) or _declared_in(study, series.first)
        scale = declared_scale(series.first, usual, mapping)
        if source.table.export:
            found[series] = _export_scale(series, source.table.export, scale)
            continue
        offered = offered_scale(source.table, mapping.nominal)
        if not (scale or offered) and (top := _top_in_a_column(source)):
            found[replace(series, offered=top)] = None
        elif scale or not offered or (offered.labels and scored and not series.labels):
            found[series] = scale
        elif offered.labels or offered.low <= 1 or offered.size > 3:
            found[series] = offered
        else:  # Columns for only the few levels that came up.
            found[replace(series, offered=tuple(offered.levels))] = None
    present = {series.first[role] for series in found for role in ("judge", "criterion")}
    if present:
        mapping.check_scales_are_for(present)
    return found


def _declared_in(study: Study | None, entry: pd.Series) -> Scale | None:
    """The one scale that a study has for this judge and criterion, if somebody declared it."""
    if study is None:
        return None
    named = entry["judge"], entry["criterion"] or None
    alike = [c for c in study.conditions if (c.judge, c.criterion) == named]
    scales = {condition.scale for condition in alike}
    return scales.pop() if len(scales) == 1 and not alike[0].scale_inferred else None


def _in_title(series: RawScores) -> Scale | None:
    stated = _SCALE_IN_A_TITLE.search(series.first["column"])
    if not (stated and len(series.numbers)):
        return None
    low, high = (int(end) for end in stated.groups() if end)
    return Scale(low, high, scale_of([series.numbers]).step) if high > 1 else None


def _top_in_a_column(source: MappedTable) -> tuple[float, ...]:
    """As in a `max_score` that is 10 on every row."""
    tops = [c for c in survey(source.table).values() if _TOP.fullmatch(c.name)]
    if len(source.scored) != 1 or len(tops) != 1 or len(tops[0].counts) != 1:
        return ()
    return tuple(tops[0].numbers[:1].tolist())


def _export_scale(series: RawScores, export: Export, declared: Scale | None) -> Scale | None:
    """An export mixes criteria of numbers and of words, so a declared scale holds where it fits."""
    words = {label.casefold() for label in series.labels}
    offered = {label.casefold() for label in declared.labels} if declared else set()
    if declared and (series.from_answers or words & offered or not (words or offered)):
        return declared
    if scale := export.scales.get(series.first["criterion"], export.scales.get("")):
        return scale
    # One criterion of plain categories, such as a tone, must not hold up the rest.
    unordered = words and not (customary_scale(series.labels) or likely_order([*words]))
    if not (unordered and series.first["criterion"]):
        return None
    # As levels, a judge's remarks would be offered to raters.
    if are_remarks([*Counter(series.labels).elements()]):
        return None
    return Scale.of_categories(series.labels)


def gold_series(
    ratings: pd.DataFrame, mapping: Mapping, study: Study | None
) -> dict[RawScores, Scale | None]:
    """Judges who are said to be people share the judges' scale, unless gold has its own. Nothing is
    said of those found by their name, so theirs is inferred, as a gold column's is."""
    default = mapping.parsed(mapping.gold_scale or (mapping.scale if mapping.humans else None))
    found: dict[RawScores, Scale | None] = {}
    for _, rows in ratings.groupby("criterion", observed=True, sort=False):
        series, spelled = RawScores(rows, gold=True), rows.drop_duplicates("scale")
        scales = {declared_scale(e, default, mapping) for _, e in spelled.iterrows()}
        scales = scales - {None} or scales  # Ratings that state no scale share that of the rest.
        if len(scales) > 1 and not mapping.gold_scale:
            raise InputError(
                f"People rated on several scales ({', '.join(spelled['scale'])}), and gold needs "
                "one for each criterion. Keep the rows of one."
            )
        named = mapping.named_scale(series.first["criterion"])
        criterion, known = series.first["criterion"], None
        if study and criterion not in study.inferred_gold:
            known = study.gold_scales.get(criterion)
        stated = named or scales.pop() or _in_title(series) or known
        found[series] = default if mapping.gold_scale else stated
    return found


def condition_of(series: RawScores, scale: Scale, inferred: bool, source: MappedTable) -> Condition:
    first = series.first
    named = source.columns("judge", "judges")
    return Condition(
        judge=first["judge"],
        scale=scale,
        variant=first["variant"] or None,
        criterion=first["criterion"] or None,
        temperature=float(first["temperature"]) if first["temperature"] else None,
        settings=_settings(first),
        scale_inferred=inferred,
        provenance=Provenance(
            judge_unnamed=not named,
            items_unnamed=not source.roles["item"],
            offered=series.on_offer if inferred and not scale.labels else (),
        ),
    )


def _settings(entry: pd.Series) -> dict[str, Setting]:
    settings: dict[str, Setting] = {}
    for key, text in entry.items():
        if not (key.startswith(SETTING) and text):
            continue
        name = key.removeprefix(SETTING)
        name = plain if (plain := names.plain_name(name)) in names.EXPERIMENTAL else name
        graded = name in (NOISE, NOISE_LEVEL, SNR)
        bare = re.sub(r"(?i)\s*(?:%|db)$", "", text) if graded else text
        number = float(to_numbers(pd.Index([bare]))[0]) / (100 if graded and "%" in text else 1)
        if name == NOISE and number > 0 and not entry.get(SETTING + NOISE_LEVEL):
            name = SNR if text.lower().endswith("db") else NOISE_LEVEL
        if np.isnan(number) and name in (NOISE_LEVEL, SNR) and text.lower() not in MISSING:
            if text.lower() not in CLEAN:
                raise InputError(
                    f'{entry["file"]}, row {entry["row"]}: "{text}" is not a level of noise. '
                    "Write a number or a percentage, and nothing for a harmless change."
                )
            name, number = NOISE_LEVEL, 0.0
        settings[name] = (
            text if np.isnan(number) else int(number) if number.is_integer() else number
        )
    return settings


def with_criteria_matched(
    ratings: pd.DataFrame, judged: Sequence[str], chosen: str | None
) -> pd.DataFrame:
    """Gold under the names of the criteria that it is for. `chosen` is the user's word on that."""
    rated = ratings["criterion"].unique().tolist()
    if not rated or not judged:
        return ratings
    renamed = {
        name: name if name in judged else wide.best_match(name, judged, names.PEOPLE) or name
        for name in rated
        if name
    }
    if rated == [ANY_CRITERION] and len(judged) > 1:
        overall = [name for name in judged if {*names.words_of(name)} <= _OVERALL]
        chosen = chosen or (overall[0] if len(overall) == 1 else None)
        if chosen not in (*judged, EVERY_CRITERION):
            choices = [
                Choice(f'Gold is for "{name}" alone', {"gold_criterion": name}) for name in judged
            ]
            every = Choice("Gold is for every criterion", {"gold_criterion": EVERY_CRITERION})
            question = f"There are scores for {quoted(judged)}, and one gold. Which is it for?"
            raise UnsureError(question, [*choices[: MOST_CHOICES - 1], every])
        renamed = {ANY_CRITERION: chosen if chosen in judged else ANY_CRITERION}
    elif len(judged) == 1 and ANY_CRITERION not in rated and judged[0] not in renamed.values():
        if chosen not in rated and (len(rated) > 1 or judged[0]):
            choices = [Choice(f'"{name}"', {"gold_criterion": name}) for name in rated]
            raise UnsureError(f"Gold is for {quoted(rated)}. Which did the judge score?", choices)
        renamed = {chosen or rated[0]: judged[0]}
    spelled = pd.Series(
        [renamed.get(name, name) for name in ratings["criterion"].cat.categories], dtype="str"
    )
    return ratings.assign(criterion=categories(spelled)[ratings["criterion"].cat.codes])


def people_by_name(judges: pd.Index) -> list[str]:
    """A judge called "human" or "expert 2" is one, as long as some judge is not."""
    called = names.PEOPLE - {"rater", "raters", "annotator", "annotators"}
    people = [
        judge
        for judge in judges
        if (words := {w for w in names.words_of(judge) if not w.isdecimal()}) & called
        and words <= names.PEOPLE | names.SCORE
    ]
    return people if len(people) < len(judges) else []

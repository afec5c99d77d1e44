"""Tables with their roles, as a study."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from judgeviz import progress
from judgeviz.arrays import Floats
from judgeviz.errors import InputError
from judgeviz.ingest import cautions, conditions
from judgeviz.ingest.entries import gold_entries, score_entries, stack
from judgeviz.ingest.exports.common import JUDGE_FAILED
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.items import collect_items, item_roles_of, spelled_alike, told_apart
from judgeviz.ingest.keys import combined, turns
from judgeviz.ingest.logprobs import NO_LEVEL, read_logprobs
from judgeviz.ingest.mapped_table import NAMING_ROLES, MappedTable
from judgeviz.ingest.options import ReadOptions
from judgeviz.ingest.pairwise import by_order, by_response, by_side
from judgeviz.ingest.problems import of_gold, problem_rows
from judgeviz.ingest.reading import Reading, sentence
from judgeviz.ingest.repeats import settle_raters, settle_runs
from judgeviz.ingest.roles.assign import logprob_columns
from judgeviz.ingest.roles.columns import survey
from judgeviz.ingest.scales import Beside, settle_scales
from judgeviz.ingest.scores import RawScores
from judgeviz.numerals import MISSING, to_numbers
from judgeviz.study.condition import Condition, Provenance
from judgeviz.study.grid import comparable
from judgeviz.study.matching import check_gold_matches, with_gold_matched
from judgeviz.study.notice import coded
from judgeviz.study.probabilities import Probabilities
from judgeviz.study.scale import Scale
from judgeviz.study.study import ANY_CRITERION, DECISION_COLUMNS, GOLD_COLUMNS, Study

# How scripts record a call that failed, beside a score that is only their default.
_FAILURE = (
    r"(?i)^\W*(?:(?:judge|api|parse|parsing|json|llm|eval(?:uation)?)[ _]?(?:call )?(?:error|fail)"
    r"|(?:failed|unable) to (?:parse|score|extract score|get (?:a )?response)|could not parse"
    r"|error code: ?\d|(?:error|exception)\b.{0,40}"
    r"(?:rate.?limit|timed? ?out|connection|\b[45]\d\d\b|json|\w+error))"
)
_FAILED_FLAGS = re.compile(r"(?:judge|parse|parsing|eval)_(?:error|failure|failed)")
_PARSED_FLAGS = ("parse_ok", "parsed", "parse_success", "judge_ok")
_FALSE = ("false", "0", "no")
_FIRST_EPOCH = 1e9


def build_reading(
    name: str,
    scores: Sequence[MappedTable],
    gold: MappedTable | None,
    options: ReadOptions,
    notes: list[str],
    beside: Beside = (),
    criteria: Sequence[str] = (),
) -> Reading:
    """`beside` and `criteria` are those of a study that the gold is for."""
    progress.report("Sorting scores into conditions", 0.4)
    scores, options = by_order(scores, options)
    sources = told_apart([*scores, *filter(None, [gold])], each_row=options.repeats == "items")
    if not (options.scale or options.gold_scale or options.scales or options.nominal):
        sources = by_side(sources)
    scores, gold = sources[: len(scores)], sources[-1] if gold else None
    by_name = {source.table.name: source for source in scores}
    entries, ratings, humans = _entries(scores, gold, options, criteria)

    judged = conditions.judged_series(entries, by_name, options)
    rated = conditions.gold_series(ratings, options)
    scales = settle_scales(rated | judged, options.nominal, beside)
    made = {
        s: conditions.condition_of(s, scales[s], judged[s] is None, by_name[s.first["file"]])
        for s in judged
    }
    gold_scales = {series.first["criterion"]: scales[series] for series in rated}
    check_comparable(list(made.values()), gold_scales)

    progress.report("Placing scores on their scales", 0.6)
    entries, ratings = _scored(entries, judged, scales), _scored(ratings, rated, scales)
    _mark_failures(entries, scores)
    entries["condition"] = pd.Categorical([c.id for c in made.values()])[entries["series"]]
    probabilities = _probabilities(entries, made, by_name)
    runs = settle_runs(entries, scores, options.repeats)
    raters = settle_raters(ratings, sources, options.repeats)
    entries, ratings = (
        runs.entries.assign(run=runs.coders),
        raters.entries.assign(rater=raters.coders),
    )
    progress.report("Checking items and gold", 0.8)
    items, about_items = collect_items(sources)
    notices = [
        *coded("repeats", filter(None, (runs.note, raters.note))),
        *coded(
            "unscored",
            cautions.about_unscored(entries, "score"),
            cautions.about_unscored(ratings, "gold rating"),
        ),
        *coded(
            "scale",
            cautions.about_scales(entries, judged, scales, gold=False),
            cautions.about_scales(ratings, rated, scales, gold=True),
        ),
        *coded("gold", cautions.about_copied_gold(entries, ratings)),
        *coded("reading", notes, cautions.about_tables(sources), about_items),
    ]
    unscored, unrated = (table[table["reason"].notna()] for table in (entries, ratings))
    problems = problem_rows(
        (unscored, unscored["reason"].astype("str")),
        (unrated, of_gold(unrated["reason"].astype("str"))),
        (runs.left_out, runs.problem),
        (raters.left_out, of_gold(raters.problem)),
    )
    by_row = Provenance(items_unnamed=any(not source.roles["item"] for source in scores))
    study = Study(
        name,
        items,
        tuple(replace(c, provenance=c.provenance | by_row) for c in dict.fromkeys(made.values())),
        _decisions(entries, unscored["reason"].unique().tolist()),
        ratings.filter(GOLD_COLUMNS).dropna(subset="score"),
        gold_scales,
        probabilities,
        sources=tuple(source.table.name for source in sources),
        rows_read=sum(len(source.table.cells) for source in scores),
        notices=tuple(dict.fromkeys(notices)),
        item_roles=item_roles_of(sources, items),
    )
    check_gold_matches(study, study)
    study = by_response(study.described(notices=with_gold_matched(study)))
    answered = {series: scales[series] for series in judged if series.from_answers}
    said = sentence(study, scores, gold, humans, copies=len(runs.left_out))
    return Reading(study, said, problems, answered)


def _entries(
    scores: Sequence[MappedTable],
    gold: MappedTable | None,
    options: ReadOptions,
    criteria: Sequence[str],
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The judges' entries, gold's, and the judges who turned out to be people."""
    entries = stack([score_entries(source) for source in scores])
    for role in NAMING_ROLES:
        entries[role] = spelled_alike(entries[role].array)
    judges = entries["judge"].cat.categories
    marked = [p for s in scores if s.table.export for p in s.table.export.people if p in judges]
    humans = [*options.humans, *marked] or conditions.people_by_name(judges)
    entries, people = conditions.split_off_people(entries, humans)
    criteria = criteria or entries["criterion"].unique().tolist()
    beside = stack([gold_entries(source, False, criteria) for source in scores])
    same = ["item", "criterion", "judge", "text"]
    if len(scores) > 1:  # Each file may repeat it.
        turn = turns(combined(beside[["file", *same]]))
        beside = beside[~beside.assign(turn=turn).duplicated([*same, "turn"])]
    apart = gold_entries(gold, True, criteria) if gold else stack([])
    if gold and gold.table.export and gold.table.export.people and gold.roles["judge"]:
        apart = apart[apart["judge"].isin(gold.table.export.people)]
    ratings = stack([people, beside, apart])
    ratings["criterion"] = spelled_alike(ratings["criterion"].array)
    return (
        entries,
        conditions.with_criteria_matched(ratings, criteria, options.gold_criterion),
        humans,
    )


def _decisions(entries: pd.DataFrame, reasons: list[str]) -> pd.DataFrame:
    decisions = entries.filter([*DECISION_COLUMNS, "reasoning"])
    for text in decisions.columns.intersection(["answer", "shown", "reasoning"]):
        decisions[text] = decisions[text].where(decisions[text] != "")
    if "cost" in entries:  # One call gave all of a row's scores.
        row = pd.factorize(combined(entries[["file", "row"]]))[0]
        cost = to_numbers(entries["cost"].cat.categories)[entries["cost"].cat.codes]
        decisions["cost"] = cost / np.bincount(row)[row]
    if "time" in entries:
        texts, codes = entries["time"].cat.categories, entries["time"].cat.codes.to_numpy()
        numbers = to_numbers(texts)
        if (numbers < _FIRST_EPOCH).any():
            decisions["seconds"] = numbers[codes]
        else:
            seconds = np.where(numbers < 100 * _FIRST_EPOCH, numbers, numbers / 1000)
            stamped = pd.to_datetime(
                np.where(seconds < 9 * _FIRST_EPOCH, seconds, np.nan), unit="s", utc=True
            )
            written = pd.to_datetime(
                texts.where(np.isnan(numbers)), utc=True, format="ISO8601", errors="coerce"
            )
            decisions["time"] = stamped.as_unit("us").where(stamped.notna(), written.as_unit("us"))[
                codes
            ]
    return decisions.assign(reason=entries["reason"].cat.set_categories(reasons))


def _scored(
    entries: pd.DataFrame, among: Mapping[RawScores, object], scales: Mapping[RawScores, Scale]
) -> pd.DataFrame:
    """The entries with their `series`, `score`, `reason` and the scale they were `read_on`."""
    which, score = np.zeros(len(entries), dtype=np.int32), np.zeros(len(entries))
    reason, known = np.zeros(len(entries), dtype=np.int8), dict[str, int]()
    for index, series in enumerate(among):
        rows = series.entries.index
        which[rows] = index
        score[rows], reasons = series.read(scales[series])
        codes = [known.setdefault(text, len(known)) for text in reasons.categories]
        reason[rows] = np.array([*codes, -1])[reasons.codes]
    read_on = pd.Categorical([str(scales[series]) for series in among])[which]
    reasons = pd.Categorical.from_codes(reason, pd.Index(known, dtype="str"))
    return entries.assign(series=which, score=score, read_on=read_on, reason=reasons)


def _set_scores(entries: pd.DataFrame, scores: Floats | float, reasons: pd.Series) -> None:
    """For the entries that `reasons` is indexed by."""
    new = pd.Index(reasons.dropna().unique(), dtype="str").difference(
        entries["reason"].cat.categories
    )
    entries["reason"] = entries["reason"].cat.add_categories(new)
    entries.loc[reasons.index, "score"] = scores
    entries.loc[reasons.index, "reason"] = reasons


def _mark_failures(entries: pd.DataFrame, sources: Sequence[MappedTable]) -> None:
    for table in (source.table for source in sources):
        failures = table.export.failures if table.export else _flagged_failures(table)
        if failures:
            rows = entries["row"][entries["file"] == table.name]
            _set_scores(entries, np.nan, rows.map(failures).dropna())
    if "reasoning" in entries:
        failed = entries["reasoning"].cat.categories.str.slice(0, 80).str.contains(_FAILURE)
        rows = entries.index[failed[entries["reasoning"].cat.codes]]
        _set_scores(entries, np.nan, pd.Series(JUDGE_FAILED, rows))


def _flagged_failures(table: Table) -> dict[int, str]:
    rows: list[int] = []
    for title, column in survey(table).items():
        if column.name in _PARSED_FLAGS and column.is_two_way:
            rows += [*table.cells.index[table.cells[title].str.lower().isin(_FALSE)]]
        elif _FAILED_FLAGS.fullmatch(column.name) and (
            column.kind != "numbers" or column.is_two_way
        ):
            fine = table.cells[title].str.lower().isin([*_FALSE, "none", *MISSING - {"error"}])
            rows += [*table.cells.index[~fine]]
    return dict.fromkeys(rows, JUDGE_FAILED)


def _probabilities(
    entries: pd.DataFrame,
    made: Mapping[RawScores, Condition],
    sources: Mapping[str, MappedTable],
) -> dict[str, Probabilities]:
    """Where a file has nothing else, this also gives `entries` their greedy scores."""
    pieces: dict[str, list[Probabilities]] = {}
    for series, condition in made.items():
        source, scale = sources[series.first["file"]], condition.scale
        if not logprob_columns(source.table) or source.columns("judges", "criteria"):
            continue
        rows = series.entries.drop_duplicates("row")
        logprobs = read_logprobs(source.table, rows["row"], scale)
        usable = np.isfinite(logprobs.max(axis=1))
        if not (source.roles["score"] or source.roles["answer"]):
            greedy = np.where(usable, scale.levels[logprobs.argmax(axis=1)], np.nan)
            _set_scores(entries, greedy, pd.Series(NO_LEVEL, rows.index).mask(usable))
        stored = Probabilities(rows["item"].to_numpy(object), logprobs).keep(usable)
        if usable.any():
            pieces.setdefault(condition.id, []).append(stored)
    return {key: Probabilities.join(found) for key, found in pieces.items()}


def check_comparable(made: Sequence[Condition], gold_scales: Mapping[str, Scale]) -> None:
    for condition in made:
        gold = gold_scales.get(condition.criterion or "", gold_scales.get(ANY_CRITERION))
        if gold and not comparable(condition.scale, gold):
            raise InputError(
                f"Labels without an order can be compared only if they are the same: "
                f"{condition.judge} has {condition.scale} and gold {gold}. Give both one scale."
            )

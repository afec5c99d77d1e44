"""Tables with their roles, as a study. No role is guessed here."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from judgeviz import progress
from judgeviz.arrays import Floats
from judgeviz.ingest import cautions, conditions, names
from judgeviz.ingest.columns import failed_rows, logprob_columns
from judgeviz.ingest.direction import was_reversed
from judgeviz.ingest.entries import gold_entries, score_entries, stack
from judgeviz.ingest.exports.common import JUDGE_FAILED
from judgeviz.ingest.failed_calls import failure_in, report_a_failure
from judgeviz.ingest.items import (
    Items,
    as_known_raters,
    collect_items,
    item_roles_of,
    spelled_alike,
    told_apart,
)
from judgeviz.ingest.keys import combined
from judgeviz.ingest.logprobs import NO_LEVEL, read_logprobs
from judgeviz.ingest.mapped_table import NAMING_ROLES, MappedTable
from judgeviz.ingest.pairwise import by_order, by_response, by_side
from judgeviz.ingest.problems import of_gold, problem_rows
from judgeviz.ingest.reading import Reading, where_gold_is, where_scores_are
from judgeviz.ingest.repeats import settle_raters, settle_runs, split_off_copied_gold
from judgeviz.ingest.scales import Beside, settle_scales
from judgeviz.ingest.scores import NO_SCORE, NOT_A_SCORE, RawScores
from judgeviz.ingest.times import are_durations, read_times
from judgeviz.numerals import to_numbers
from judgeviz.study.batch import Batch, now
from judgeviz.study.condition import Condition
from judgeviz.study.mapping import FILE, MEMBER, Mapping
from judgeviz.study.notice import coded
from judgeviz.study.probabilities import Probabilities
from judgeviz.study.scale import Scale
from judgeviz.study.study import OUTSIDE, SETTLED_BY, Study
from judgeviz.study.tables import (
    DECISION_COLUMNS,
    GOLD_COLUMNS,
    OPTIONAL_COLUMNS,
    categories_in_use,
)

# Beside these, a column that differs between an item's rows is kept under another name.
_DECISIONS_OWN = (
    *DECISION_COLUMNS,
    *OPTIONAL_COLUMNS,
    "reasoning",
    "time",
    "seconds",
    "batch",
    "cell",
)


def build_reading(
    sources: Sequence[MappedTable], mapping: Mapping, study: Study | None = None
) -> Reading:
    """Files of scores, or one file of gold or items, with a batch for each.

    What they hold is for `study`, if there is one, and so takes its scales and criteria.
    """
    progress.report("Sorting scores into conditions", 0.4)
    batches = {source.table.name: source.batch_id for source in sources}
    beside = _scales_in(study)
    sources, mapping = by_order(sources, mapping, study)
    sources = told_apart(sources, mapping)
    if not (mapping.scale or mapping.gold_scale or mapping.scales or mapping.nominal):
        sources = by_side(sources, [scale for _, scale in beside])
    by_name = {source.table.name: source for source in sources}
    entries, ratings, humans = _entries(sources, mapping, study)

    judged = conditions.judged_series(entries, by_name, mapping, study)
    rated = conditions.gold_series(ratings, mapping, study)
    scales = settle_scales(rated | judged, mapping.nominal, beside, _reversed_in(study))
    made = {
        s: conditions.condition_of(s, scales[s], judged[s] is None, by_name[s.first["file"]])
        for s in judged
    }
    gold_scales = {series.first["criterion"]: scales[series] for series in rated}

    progress.report("Placing scores on their scales", 0.6)
    entries, ratings = _scored(entries, judged, scales), _scored(ratings, rated, scales)
    _mark_failures(entries, sources, mapping)
    entries["condition"] = pd.Categorical([c.id for c in made.values()])[entries["series"]]
    probabilities = _probabilities(entries, made, by_name)
    entries, unasked = _split_off_unasked(entries, sources)
    ratings, copied_gold = split_off_copied_gold(ratings)
    runs = settle_runs(entries, sources, mapping.repeats)
    raters = settle_raters(ratings, sources, mapping.repeats)
    entries = runs.entries.assign(run=runs.coders)
    ratings = raters.entries.assign(rater=raters.coders)

    progress.report("Checking items and gold", 0.8)
    items, gold = collect_items(sources), _gold(ratings, batches)
    decisions = _decisions(entries, list(judged), batches).assign(
        **_of_rows(entries, items, mapping)
    )
    notices = [
        *coded("repeats", filter(None, (runs.note, raters.note))),
        *coded(
            "unscored",
            cautions.about_unscored(entries, "score"),
            cautions.about_unscored(ratings, "gold rating"),
        ),
        *coded("scale", cautions.about_levels(entries, {s: scales[s] for s in judged})),
        *cautions.about_roles(sources, mapping.columns),
        *coded("reading", cautions.about_unasked(unasked), cautions.about_tables(sources)),
        *coded("reading", cautions.about_varying(items.varying)),
    ]
    unscored, unrated = (table[table["reason"].notna()] for table in (entries, ratings))
    problems = problem_rows(
        (unscored, unscored["reason"].astype("str")),
        (unrated, of_gold(unrated["reason"].astype("str"))),
        (runs.left_out, runs.problem),
        (raters.left_out, of_gold(raters.problem)),
    )
    asked = set(categories_in_use(entries["condition"].array))
    first = sources[0]
    piece = Study(
        name_after(sources),
        items.table,
        tuple(condition for condition in dict.fromkeys(made.values()) if condition.id in asked),
        decisions,
        gold,
        gold_scales,
        probabilities,
        sources=tuple(by_name),
        rows_read=sum(len(source.table.cells) for source in sources if source.has_scores),
        notices=tuple(replace(n, batches=(*batches.values(),)) for n in dict.fromkeys(notices)),
        item_roles=item_roles_of(sources, items.table),
        earlier_gold=_gold(copied_gold, batches),
        inferred_gold=frozenset(
            s.first["criterion"] for s in rated if rated[s] is None and not s.on_offer
        ),
        batches=tuple(_batch(s, batches[s.table.name], mapping, items) for s in sources),
    )
    return Reading(
        by_response(piece),
        where_scores_are(first) if first.has_scores else "",
        where_gold_is(sources, humans),
        len(runs.left_out),
        problems,
        {series: scales[series] for series in judged if series.from_answers},
    )


def name_after(sources: Sequence[MappedTable]) -> str:
    first, more = sources[0].table.stem, len(sources) - 1
    return f"{first} and {more} more" if more else first


def _scales_in(study: Study | None) -> Beside:
    if study is None:
        return []
    judged = ((condition.criterion or "", condition.scale) for condition in study.conditions)
    return list(dict.fromkeys([*study.gold_scales.items(), *judged]))


def _reversed_in(study: Study | None) -> set[Scale]:
    if study is None:
        return set()
    turned = {scale for name, scale in study.gold_scales.items() if was_reversed(study, name)}
    return turned - {condition.scale for condition in study.conditions}


def _entries(
    sources: Sequence[MappedTable], mapping: Mapping, study: Study | None
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The judges' entries, gold's, and the judges who turned out to be people."""
    scores = [source for source in sources if source.has_scores]
    entries = stack([score_entries(source) for source in scores])
    for role in NAMING_ROLES:
        known = [getattr(condition, role) for condition in study.conditions] if study else []
        entries[role] = spelled_alike(entries[role].array, [*filter(None, dict.fromkeys(known))])
    judges = entries["judge"].cat.categories
    marked = [p for s in scores if s.table.export for p in s.table.export.people if p in judges]
    humans = [*mapping.humans, *marked] or conditions.people_by_name(judges)
    entries, people = conditions.split_off_people(entries, humans if scores else [])
    criteria = entries["criterion"].unique().tolist()
    if study and not scores:
        criteria = [criterion or "" for criterion in study.criteria]
    ratings = stack([people, *(gold_entries(source, criteria, mapping) for source in sources)])
    export = sources[0].table.export
    if not scores and export and export.people and sources[0].roles["judge"]:
        ratings = ratings[ratings["judge"].isin(export.people)].reset_index(drop=True)
    if study and len(ratings):
        ratings["judge"] = as_known_raters(ratings["judge"].array, study)
    ratings["criterion"] = spelled_alike(ratings["criterion"].array)
    ratings = conditions.with_criteria_matched(ratings, criteria, mapping.gold_criterion)
    return entries, ratings, humans


def _split_off_unasked(
    entries: pd.DataFrame, sources: Sequence[MappedTable]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The decisions, and the blanks that are there only because a table has a cell for everything.

    A blank is an unscored decision, unless blanks fill most of an extra run, or most of a judge's
    column beside other judges' columns. There the judge was asked only where it has a score. A list
    has no cells to spare, so a blank in one is always a decision.
    """
    blank = (entries["reason"] == NO_SCORE) & (entries["answer"] == "")
    if "within" in entries:
        blank &= entries["within"] != "list"
    if not blank.any():
        return entries, entries[:0]
    mostly = blank.groupby([entries["condition"], entries["run"]]).transform("mean") > 0.5
    extra_run = (~mostly).groupby(entries["condition"]).transform("any")
    wide = [source.table.name for source in sources if len(source.columns("judges")) > 1]
    in_part = entries["file"].isin(wide) & (~blank).groupby(entries["judge"]).transform("any")
    unasked = blank & mostly & (extra_run | in_part)
    return entries[~unasked], entries[unasked]


def _decisions(
    entries: pd.DataFrame, series: list[RawScores], batches: dict[str, str]
) -> pd.DataFrame:
    decisions = entries.filter([*DECISION_COLUMNS, "reasoning"])
    for text in decisions.columns.intersection(["answer", "shown", "reasoning"]):
        decisions[text] = decisions[text].where(decisions[text] != "")
    if "cost" in entries:  # One call gave all of a row's scores.
        row = pd.factorize(combined(entries[["file", "row"]]))[0]
        cost = to_numbers(entries["cost"].cat.categories)[entries["cost"].cat.codes]
        decisions["cost"] = cost / np.bincount(row)[row]
    if (off_scale := entries["reason"].isin([OUTSIDE, NOT_A_SCORE])).any():
        cells = entries["text"][off_scale].astype("str")
        for index, rows in cells.groupby(entries["series"]).groups.items():
            cells[rows] = series[index].numbers_stated(rows).fillna(cells)
        decisions["cell"] = cells.where(cells != "")
    return decisions.assign(batch=_batch_of(entries, batches))


def _of_rows(entries: pd.DataFrame, items: Items, mapping: Mapping) -> dict[str, pd.Series]:
    """What each decision's row says of it: its time, and the columns that describe no item."""
    pieces: dict[str, list[pd.Series]] = {}
    for source, varying in items.varying.items():
        columns = dict(_row_columns(source, varying, mapping)) if source.has_scores else {}
        for name, cells in columns.items():
            rows = entries["row"][entries["file"] == source.table.name]
            pieces.setdefault(name, []).append(cells.reindex(rows).set_axis(rows.index))
    return {name: pd.concat(some) for name, some in pieces.items()}


def _row_columns(
    source: MappedTable, varying: list[str], mapping: Mapping
) -> Iterator[tuple[str, pd.Series]]:
    table, times = source.table, pd.Series(source.time, source.item.index, "datetime64[us, UTC]")
    for title in source.roles["time"]:
        texts, codes = table.coded(title).cat.categories, table.coded(title).cat.codes.to_numpy()
        if are_durations(texts, names.names_a_date(title)):
            yield "seconds", pd.Series(to_numbers(texts)[codes], times.index)
        else:
            read = read_times(texts, mapping.dates, f'{table.name}, column "{title}"')
            times = pd.Series(read[codes], times.index).fillna(times)
    if times.notna().any():
        yield "time", times
    for title in (title for title in varying if title in table.cells):
        cells = table.coded(title)
        yield f"{title} (column)" if title in _DECISIONS_OWN else title, cells.where(cells != "")


def _gold(ratings: pd.DataFrame, batches: dict[str, str]) -> pd.DataFrame:
    ratings = ratings.dropna(subset="score")
    raters = ratings["rater"].astype("category")
    facts = {
        "settlement": raters.map(lambda rater: rater.startswith(SETTLED_BY)),
        "averaged": ratings["column"].map(names.names_an_average).astype(bool)
        | raters.map(names.names_an_average).astype(bool),
    }
    stated = {name: fact.astype(bool) for name, fact in facts.items() if fact.astype(bool).any()}
    return ratings.filter(GOLD_COLUMNS).assign(**stated, batch=_batch_of(ratings, batches))


def _batch_of(entries: pd.DataFrame, batches: dict[str, str]) -> pd.Categorical:
    files = entries["file"].array
    return pd.Categorical([batches.get(name) for name in files.categories])[files.codes]


def _batch(source: MappedTable, key: str, mapping: Mapping, items: Items) -> Batch:
    roles = {role: titles for role, titles in source.as_written.items() if titles}
    role_of = {title: role for role in reversed(roles) for title in roles[role] if role != "other"}
    role_of |= _roles_of_folded(source, role_of)
    role_of |= dict.fromkeys(logprob_columns(source.table), "logprob")
    said = {
        role: titles
        for role, titles in mapping.columns.items()
        if source.has_scores and (not titles or {FILE, MEMBER} & {*titles})
    }
    return Batch(
        key,
        source.batch_name or source.table.name,
        "scores" if source.has_scores else "gold",
        time=source.time,
        added=now(),
        rows=len(source.table.cells) if source.has_scores else 0,
        mapping=Mapping.of(**mapping.said | {"columns": roles | said, "gold_columns": {}}),
        columns={title: role_of.get(title) for title in source.titles},
        item_columns=tuple(items.described[source]),
    )


def _roles_of_folded(source: MappedTable, known: dict[str, str]) -> dict[str, str]:
    """A column that each system or order has one of became part of one column, with its role."""
    texts = {t: role for role in ("response", "reasoning", "answer") for t in source.columns(role)}
    return {
        title: role
        for title in source.titles
        if title not in known and title not in source.table.cells
        for shared, role in texts.items()
        if set(names.words_of(shared)) <= set(names.words_of(title))
    }


def _scored(
    entries: pd.DataFrame, among: dict[RawScores, Scale | None], scales: dict[RawScores, Scale]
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


def _mark_failures(entries: pd.DataFrame, sources: Sequence[MappedTable], mapping: Mapping) -> None:
    for source in sources:
        table, failures = source.table, dict[int, str]()
        for title in source.columns("failed"):
            failures |= dict.fromkeys(table.cells.index[failed_rows(table, title)], JUDGE_FAILED)
        if failures := failures | dict(table.export.failures if table.export else {}):
            rows = entries["row"][entries["file"] == table.name]
            _set_scores(entries, np.nan, rows.map(failures).dropna())
    if mapping.columns.get("failed") == []:
        return
    answers = entries["answer"].cat
    if (failed := np.array([bool(failure_in(text)) for text in answers.categories], bool)).any():
        _set_scores(entries, np.nan, pd.Series(JUDGE_FAILED, entries.index[failed[answers.codes]]))
    if "reasoning" in entries:
        texts, codes = entries["reasoning"].cat.categories, entries["reasoning"].cat.codes
        failed = report_a_failure(texts, np.bincount(codes, minlength=len(texts)))
        if (failed := failed[codes]).any():
            # A score with no reasoning of its own, such as a total, came from the same call.
            call = combined(entries[["file", "row", "judge"]])
            failed |= np.isin(call, call[failed]) & (entries["reasoning"] == "").to_numpy()
            _set_scores(entries, np.nan, pd.Series(JUDGE_FAILED, entries.index[failed]))


def _probabilities(
    entries: pd.DataFrame,
    made: dict[RawScores, Condition],
    sources: dict[str, MappedTable],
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

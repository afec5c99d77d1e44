"""Tables with their roles, as a study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from judgeviz import progress
from judgeviz.arrays import Floats
from judgeviz.errors import InputError
from judgeviz.ingest import cautions
from judgeviz.ingest.conditions import condition_of, gold_series, judged_series, split_off_people
from judgeviz.ingest.entries import gold_entries, score_entries, stack
from judgeviz.ingest.keys import combined, turns
from judgeviz.ingest.logprobs import NO_LEVEL, read_logprobs
from judgeviz.ingest.mapped_table import MappedTable, canonical_ids
from judgeviz.ingest.options import ReadOptions
from judgeviz.ingest.pairwise import by_response
from judgeviz.ingest.problems import of_gold, problem_rows
from judgeviz.ingest.roles import logprob_columns
from judgeviz.ingest.scales import settle_scales
from judgeviz.ingest.scores import RawScores
from judgeviz.study.combine import disagreements
from judgeviz.study.condition import Condition
from judgeviz.study.grid import comparable
from judgeviz.study.matching import check_gold_matches, with_gold_matched
from judgeviz.study.notice import coded
from judgeviz.study.probabilities import Probabilities
from judgeviz.study.scale import Scale
from judgeviz.study.study import ANY_CRITERION, DECISION_COLUMNS, GOLD_COLUMNS, Study, natural_order

# Scales that a study has already, each with its criterion.
Known = Sequence[tuple[str, Scale]]


@dataclass(frozen=True, eq=False)
class Reading:
    """A study, and a row for each score or rating in its files that is unscored or repeated."""

    study: Study
    problems: pd.DataFrame = field(default_factory=pd.DataFrame)


def build_reading(
    name: str,
    scores: Sequence[MappedTable],
    gold: MappedTable | None,
    options: ReadOptions,
    notes: list[str],
    known: Known = (),
) -> Reading:
    progress.report("Sorting scores into conditions", 0.4)
    sources = [*scores, *filter(None, [gold])]
    by_name = {source.table.name: source for source in scores}
    exports = [source.table.export for source in scores if source.table.export]
    marked = [person for export in exports for person in export.people]
    entries = stack([score_entries(source) for source in scores])
    present = [person for person in marked if person in entries["judge"].cat.categories]
    entries, people = split_off_people(entries, [*options.humans, *present])
    beside = stack([gold_entries(source, apart=False) for source in scores])
    same = ["item", "criterion", "judge", "text"]
    if len(scores) > 1:  # Each file may repeat it.
        turn = turns(combined(beside[["file", *same]]))
        beside = beside[~beside.assign(turn=turn).duplicated([*same, "turn"])]
    ratings = stack([people, beside, *([gold_entries(gold, apart=True)] if gold else [])])

    judged, rated = judged_series(entries, by_name, options), gold_series(ratings, options)
    scales = _scales(judged, rated, options.nominal, known)
    conditions = {
        s: condition_of(s, scales[s], judged[s] is None, by_name[s.first["file"]]) for s in judged
    }
    gold_scales = {series.first["criterion"]: scales[series] for series in rated}
    check_comparable(list(conditions.values()), gold_scales)

    progress.report("Placing scores on their scales", 0.6)
    entries, ratings = _scored(entries, judged, scales), _scored(ratings, rated, scales)
    _mark_failures(entries, scores)
    entries["condition"] = pd.Categorical([c.id for c in conditions.values()])[entries["series"]]
    probabilities = _probabilities(entries, conditions, by_name)
    entries["run"], repeated = _numbered(entries, "condition", "run")
    ratings["rater"], rated_again = _numbered(ratings, "criterion", "judge")
    progress.report("Checking items and gold", 0.8)
    items, about_items = collect_items(sources)
    notices = [
        *coded(
            "repeats",
            cautions.about_repeats(entries[repeated], sources, gold=False),
            cautions.about_repeats(ratings[rated_again], sources, gold=True),
        ),
        *coded("names", cautions.about_names(entries)),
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
        *coded("reading", notes, about_items),
    ]
    unscored, unrated = (table[table["reason"].notna()] for table in (entries, ratings))
    problems = problem_rows(
        (unscored, unscored["reason"].astype("str")),
        (unrated, of_gold(unrated["reason"].astype("str"))),
        (entries[repeated], "the same item, condition and run again: counted as a further run"),
        (
            ratings[rated_again],
            of_gold("the same item and rater again: counted as a further rating"),
        ),
    )
    for text in ("answer", "shown"):
        entries[text] = entries[text].where(entries[text] != "")
    study = Study(
        name,
        items,
        tuple(dict.fromkeys(conditions.values())),
        entries.filter(DECISION_COLUMNS).assign(
            reason=entries["reason"].cat.set_categories(unscored["reason"].unique().tolist())
        ),
        ratings.filter(GOLD_COLUMNS).dropna(subset="score"),
        gold_scales,
        probabilities,
        sources=tuple(source.table.name for source in sources),
        rows_read=sum(len(source.table.cells) for source in scores),
        notices=tuple(dict.fromkeys(notices)),
    )
    check_gold_matches(study, study)
    study = study.described(notices=with_gold_matched(study))
    return Reading(by_response(study), problems)


def _scales(
    judged: Mapping[RawScores, Scale | None],
    rated: Mapping[RawScores, Scale | None],
    nominal: bool,
    known: Known,
) -> dict[RawScores, Scale]:
    """Each criterion is settled apart, unless one gold serves them all."""
    shared = any(series.first["criterion"] == ANY_CRITERION for series in rated)
    criteria: dict[str, dict[RawScores, Scale | None]] = {}
    for series, scale in {**rated, **judged}.items():
        criteria.setdefault("" if shared else series.first["criterion"], {})[series] = scale
    scales: dict[RawScores, Scale] = {}
    for criterion, of_criterion in criteria.items():
        beside = [scale for name, scale in known if shared or name in (criterion, ANY_CRITERION)]
        scales |= settle_scales(of_criterion, nominal, beside)
    return scales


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
        if table.export and table.export.failures:
            rows = entries["row"][entries["file"] == table.name]
            _set_scores(entries, np.nan, rows.map(table.export.failures).dropna())


def _probabilities(
    entries: pd.DataFrame,
    conditions: Mapping[RawScores, Condition],
    sources: Mapping[str, MappedTable],
) -> dict[str, Probabilities]:
    """Where a file has nothing else, this also gives `entries` their greedy scores."""
    pieces: dict[str, list[Probabilities]] = {}
    for series, condition in conditions.items():
        source, scale = sources[series.first["file"]], condition.scale
        if not logprob_columns(source.table) or source.roles["judges"]:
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


def _numbered(entries: pd.DataFrame, owner: str, coder: str) -> tuple[pd.Categorical, np.ndarray]:
    """A name for each run or rater that is unique on its item, and which entries needed one."""
    turn = turns(combined(entries[[owner, "item", coder]]))
    names = entries[coder].cat.categories
    if any(name.isdecimal() for name in names):
        names = [name or "unnamed" for name in names]  # Numbering them would repeat a name.
    codes, pairs = pd.factorize(turn * len(names) + entries[coder].cat.codes.to_numpy())
    labels = [_nth(names[pair % len(names)], pair // len(names) + 1) for pair in pairs]
    return pd.Categorical(labels)[codes], turn > 0


def _nth(name: str, count: int) -> str:
    if not name:
        return str(count)
    return name if count == 1 else f"{name} ({count})"


def check_comparable(conditions: Sequence[Condition], gold_scales: Mapping[str, Scale]) -> None:
    for condition in conditions:
        gold = gold_scales.get(condition.criterion or "", gold_scales.get(ANY_CRITERION))
        if gold and not comparable(condition.scale, gold):
            raise InputError(
                f"Labels without an order can be compared only if they are the same: "
                f"{condition.judge} has {condition.scale} and gold {gold}. Give both one scale."
            )


def collect_items(sources: Sequence[MappedTable]) -> tuple[pd.DataFrame, list[str]]:
    """Columns without a role describe the item if they agree on all of its rows."""
    ids = pd.Index(
        pd.concat([pd.Series(source.item.cat.categories) for source in sources]).unique()
    )
    ids, items, warnings = natural_order(ids), dict[str, pd.Series](), []
    for source in sources:
        varying, item = [], source.item.cat.codes.to_numpy()
        place = source.item.cat.categories.get_indexer(ids)
        for name, cells in _descriptions(source).items():
            filled = np.flatnonzero(cells != "")
            first = np.full(len(source.item.cat.categories) + 1, -1)  # The last is for no item.
            first[item[filled[::-1]]] = filled[::-1]
            clash = cells.array.take(filled) != cells.array.take(first[item[filled]])
            if clash.any() and name == "group":
                row = cells.index[filled[np.argmax(clash)]]
                raise InputError(
                    f"{source.table.place(row, source.roles['group'][0])}: item {source.item[row]} "
                    "is in more than one group. Correct it, or map no column as group."
                )
            if clash.any():
                varying.append(name)
            elif len(filled):
                values = pd.Series(cells.array.take(first[place], allow_fill=True), ids, "str")
                if name in items and disagreements(items[name], values).any():
                    name = f"{name} ({source.table.stem})"
                items[name] = items[name].fillna(values) if name in items else values
        if varying:
            warnings.append(
                f"{source.table.name}: these columns have no role and differ between the rows of "
                f"an item, so they were not kept: {', '.join(varying)}."
            )
    return pd.DataFrame(items, ids), warnings


def _descriptions(source: MappedTable) -> dict[str, pd.Series]:
    table, roles = source.table, source.roles
    taken = {c for role, columns in roles.items() if role != "item" for c in columns}
    taken |= set(logprob_columns(table))
    if len(roles["item"]) == 1 and source.item.cat.categories.str.len().max() < 40:
        taken |= set(roles["item"])  # A longer id is the item's text, which a rerun needs.
    # `item` and `group` are the study's own names, whatever the file used them for.
    described = {
        f"{column} (column)" if column in ("item", "group") else column: table.cells[column]
        for column in table.cells.columns
        if column not in taken
    }
    if roles["group"]:
        described["group"] = pd.Series(
            canonical_ids(table.coded(roles["group"][0])), table.cells.index
        )
    return described

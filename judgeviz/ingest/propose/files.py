"""The roles of files that are read together, under what the user has said of them."""

from collections.abc import Sequence
from dataclasses import replace

from judgeviz.errors import InputError
from judgeviz.ingest import names
from judgeviz.ingest.columns import Column, find_column, logprob_columns, survey
from judgeviz.ingest.conditions import spellings_of
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.items import id_columns
from judgeviz.ingest.lists import members_as_items
from judgeviz.ingest.mapped_table import NAMING_ROLES, MappedTable, check_size
from judgeviz.ingest.pairwise import with_sides_lettered
from judgeviz.ingest.propose.assign import gold_roles, item_roles, score_roles
from judgeviz.ingest.propose.draft import Known
from judgeviz.ingest.questions import Choice, UnsureError, quoted
from judgeviz.ingest.wide import orders_as_rows, systems_as_rows, with_criteria_split
from judgeviz.study.mapping import FILE, GOLD_FILE_ROLES, SCORE_ROLES, SYSTEM_ROLES, Mapping, Roles
from judgeviz.study.same_text import comparable_text
from judgeviz.study.sheet_ids import SHEET_ID
from judgeviz.study.study import Study

# What a file takes from an earlier one with the same columns. Scales come from the study itself.
_INHERITED = (
    "columns",
    "dates",
    "nominal",
    "reversed_gold",
    "humans",
    "gold_criterion",
    "repeats",
    "answer_pattern",
    "accept",
)


def propose_scores(
    tables: Sequence[Table], gold: Table | None, mapping: Mapping
) -> list[MappedTable]:
    """Raises `UnsureError` at the first doubt. `gold` is only evidence of what the scores are."""
    tables = [with_members_as_items(table, mapping) for table in tables]
    chosen, known = chosen_for_scores(tables[0], gold, mapping), _known(gold, mapping)
    written = [score_roles(table, chosen, known) for table in tables]
    if not chosen.keys() & {"judge", "system"} and (model := _judging_model(tables, written)):
        written = [score_roles(table, chosen | {"judge": model}, known) for table in tables]
    shaped = [_reshaped(*pair, chosen, known) for pair in zip(tables, written, strict=True)]
    if not mapping.answer_pattern:
        shaped = [with_criteria_split(*pair) for pair in shaped]
    each_file = mapping.each_file or ("system" if _differ_in_responses(shaped) else None)
    by_name = names.named_by_files([table.stem for table in tables], each_file)
    sources = [
        replace(
            MappedTable.of(*pair, named, mapping.humans), as_written=roles, titles=(*file.cells,)
        )
        for file, roles, pair, named in zip(tables, written, shaped, by_name, strict=True)
    ]
    _check_lengths(sources)
    return sources


def propose_gold(table: Table, study: Study, mapping: Mapping) -> MappedTable:
    table = with_members_as_items(table, mapping)
    return MappedTable.of(
        table, gold_roles(table, _chosen_for_gold(table, mapping), _beside(study))
    )


def roles_so_far(table: Table, gold: Table | None, mapping: Mapping) -> Roles:
    """A file of scores' roles, as far as they are settled before the first doubt."""
    table = with_members_as_items(table, mapping)
    chosen = chosen_for_scores(table, gold, mapping)
    return score_roles(table, chosen, _known(gold, mapping), asking=False)


def gold_roles_so_far(table: Table, study: Study | None, mapping: Mapping) -> Roles:
    table, beside = with_members_as_items(table, mapping), _beside(study) if study else {}
    return gold_roles(table, _chosen_for_gold(table, mapping), beside, asking=False)


def as_before(table: Table, study: Study, mapping: Mapping) -> Mapping:
    """What was said now, over the mapping of the study's last file with the same columns."""
    alike = (b for b in reversed(study.batches) if b.columns.keys() == set(table.cells))
    before = next((batch.mapping for batch in alike if batch.kind == "scores"), None)
    if before is None:
        return mapping
    said = {key: value for key, value in before.said.items() if key in _INHERITED}
    judges = [
        table.coded(title).cat.categories
        for title in before.columns.get("judge", [])
        if title in table.cells
    ]
    judges.append(table.cells.columns)
    said["humans"] = [n for n in before.humans if any(spellings_of(n, some) for some in judges)]
    return Mapping.of(**said).changed(**mapping.said)


def is_sheet(table: Table) -> bool:
    """Whether it is a blind sheet that has come back."""
    return "item" in table.cells and bool(table.cells["item"].str.fullmatch(SHEET_ID).any())


def holds_only_gold(table: Table, mapping: Mapping, asking: bool = False) -> bool:
    """People's ratings, and nothing that could be a judge's. It is gold, however it was given.

    With `asking`, a column whose name does not say what its numbers are is asked about.
    """
    told = (title for role in (*SCORE_ROLES, "answer") for title in mapping.columns.get(role, []))
    if any(find_column(table, title) for title in told):
        return False
    if is_sheet(table):
        return True
    if table.export:
        judges = [
            table.coded(title).cat.categories for title in table.export.roles.get("judge", [])
        ]
        return bool(judges) and bool(judges[0].isin(table.export.people).all())
    placed = {title for titles in mapping.columns.values() for title in titles}
    columns = survey(table).values()
    others = [column for column in columns if not (column.by_people or column.title in placed)]
    is_rated = any(column.by_people and column.could_be_rated for column in columns)
    if not is_rated or logprob_columns(table) or any(map(_is_a_judges, others)):
        return False
    # A column named "item" numbers the questions. A few words are more likely a category.
    others = [column for column in others if column.name != "item"]
    unnamed = [
        c.title for c in others if c.could_be_judged and c.kind != "words" and not c.counts_up
    ]
    if unnamed and asking:
        rest = [*mapping.columns.get("other", []), *unnamed]
        raise UnsureError(
            f"{table.name} has people's ratings. What is in {quoted(unnamed)}?",
            [
                Choice.mapping("No scores, so the file is only gold", other=rest),
                Choice.mapping("A judge's scores", score=unnamed),
            ],
        )
    return not unnamed


def _is_a_judges(column: Column) -> bool:
    if column.kind == "text" and column.states_verdicts > 0.5:
        return True
    return column.by_a_judge or (column.could_be_judged and column.is_named_a_score)


def gold_among(tables: Sequence[Table], mapping: Mapping) -> list[Table]:
    """Those that hold only gold, where they were given together with files of scores."""
    rated = [table for table in tables if len(tables) > 1 and holds_only_gold(table, mapping)]
    return rated if len(rated) < len(tables) and not mapping.humans else []


def for_the_studys_judge(
    sources: Sequence[MappedTable], study: Study | None, mapping: Mapping
) -> list[MappedTable]:
    """A file that names no judge has more of the study's one, unless its name is a model's."""
    unnamed = [s for s in sources if not s.columns("judge", "judges")]
    if mapping.each_file == "judge" or len({source.named["judge"] for source in unnamed}) != 1:
        return list(sources)
    name, run = names.run_in(unnamed[0].named["judge"]) or (unnamed[0].named["judge"], "")
    judges = list(dict.fromkeys(c.judge for c in study.conditions)) if study else []
    alike = [judge for judge in judges if names.undated(judge) == names.undated(name)]
    if names.names_a_model(name):
        judge = next(iter(alike), name)
    else:
        judge = next(iter(alike or (judges if len(judges) == 1 else [])), names.undated(name))
    named = {"judge": judge, "run": run} if run else {"judge": judge}
    note = f'it names no judge, so it is taken for "{judge}". If it is not, map judge={FILE}.'
    notes = (note,) if judge in judges and not alike else ()
    return [
        replace(s, named=s.named | named, table=replace(s.table, notes=s.table.notes + notes))
        if s in unnamed
        else s
        for s in sources
    ]


def with_members_as_items(table: Table, mapping: Mapping) -> Table:
    if (ids := mapping.by_member) is None:
        return table
    return members_as_items(table, item_roles(table, {"item": ids} if ids else {})["item"])


def foresee(mapping: Mapping, start: Table, rows: int) -> None:
    """Refuse a file whose start is past a limit. Only certain roles count, since the rest of the
    file may overturn a guess."""
    present = {role: titles for role, titles in mapping.chosen.items() if _has(start, titles)}
    roles = score_roles(start, present, Known(), asking=False)
    guessed = [
        role
        for role in NAMING_ROLES
        if role not in present and [*map(names.plain_name, roles[role])] != [role]
    ]
    check_size(start, roles | {role: [] for role in guessed}, rows, mapping.humans)


def _known(gold: Table | None, mapping: Mapping) -> Known:
    return Known(gold, mapping.parsed(mapping.scale), mapping.humans, bool(mapping.answer_pattern))


def _has(table: Table, titles: Sequence[str]) -> bool:
    return all(find_column(table, title) for title in titles)


def chosen_for_scores(scores: Table, gold: Table | None, mapping: Mapping) -> Roles:
    """A role holds for each file that has its columns, except that a `score` is the judge's here
    and gold there."""
    theirs = _chosen_for_gold(gold, mapping) if gold else {}
    return {
        role: titles
        for role, titles in mapping.chosen.items()
        if theirs.get(role) != titles
        or (
            _has(scores, titles)
            and not (role == "gold" and any(map(_names_a_judges_score, titles)))
        )
    }


def _names_a_judges_score(title: str) -> bool:
    column = Column(title, [])
    return title.isdecimal() or (column.is_named_a_score and not column.by_people)


def _chosen_for_gold(gold: Table, mapping: Mapping) -> Roles:
    shared = {
        role: titles
        for role, titles in mapping.chosen.items()
        if role in GOLD_FILE_ROLES and _has(gold, titles) and (titles or role != "gold")
    }
    return Mapping.of(columns=shared).changed(columns=mapping.gold_columns).columns


def _beside(study: Study) -> Roles:
    """A file of gold names its items as the scores did, where it can."""
    first = next((b.mapping for b in study.batches if b.mapping and b.kind == "scores"), Mapping())
    roles = {
        str(role): [study.item_roles[role]] for role in study.item_roles if role in SYSTEM_ROLES
    }
    roles |= {role: first.chosen[role] for role in SYSTEM_ROLES if role in first.chosen}
    return roles | {
        "item": [*id_columns(study)],
        "criteria": [name for name in study.criteria if name],
    }


def _reshaped(table: Table, roles: Roles, chosen: Roles, known: Known) -> tuple[Table, Roles]:
    """A table with columns for each system or order gets a row for each, and roles for those."""
    if roles["systems"]:
        had_one_model = "model" in table.cells
        table, titles = systems_as_rows(table, roles["systems"])
        added = {"system": ["model" if "model" in table.cells and not had_one_model else "system"]}
    elif roles["orders"]:
        table, titles = orders_as_rows(table, roles["orders"])
        table = with_sides_lettered(table, [*titles, *roles["gold"]], known.scale)
        added = {"order": ["order"]}
    else:
        return table, roles
    kept = {
        role: [title for title in some if title in table.cells] for role, some in chosen.items()
    }
    kept = {role: some for role, some in kept.items() if some or not chosen[role]}
    ids = roles["item"] if roles["item"] and set(roles["item"]) <= set(table.cells) else ["row"]
    scores = {"criteria" if titles[1:] else "score": titles}
    taken = {title for some in added.values() for title in some}
    kept["other"] = [title for title in kept.get("other", []) if title not in taken]
    kept |= {"item": ids, "systems": [], "orders": []} | added | scores
    return table, score_roles(table, kept, known)


def _differ_in_responses(mapped: Sequence[tuple[Table, Roles]]) -> bool:
    """To the same questions. Then each file is a system's, and not a judge's."""
    if len(mapped) < 2 or any(roles["system"] or not roles["response"] for _, roles in mapped):
        return False
    return _overlap(mapped, "item", "prompt") > 0.5 > _overlap(mapped, "response")


def _judging_model(tables: Sequence[Table], written: Sequence[Roles]) -> list[str]:
    """A `model` that differs between files with the same responses did not write them."""
    model, mapped = written[0]["system"], list(zip(tables, written, strict=True))
    alike = all(r["system"] == model and r["response"] and not r["judge"] for r in written)
    if len(tables) < 2 or not alike or len(model) != 1 or model[0] not in names.MODELS:
        return []
    return model if _overlap(mapped, "response") > 0.9 and not _overlap(mapped, "system") else []


def _overlap(mapped: Sequence[tuple[Table, Roles]], *named: str) -> float:
    """The share of values that the first two files have in common, in the first of these roles."""
    titles = [
        next((roles[role][0] for role in named if roles[role]), "") for _, roles in mapped[:2]
    ]
    if not all(titles):
        return 1
    first, second = (
        comparable_text(table.coded(title).cat.categories)
        for (table, _), title in zip(mapped, titles, strict=False)
    )
    return max(first.isin(second).mean(), second.isin(first).mean())


def _check_lengths(scores: Sequence[MappedTable]) -> None:
    """Without ids, different judges' files are lined up row by row."""
    unnamed = [source for source in scores if not source.roles["item"]]
    lengths = {len(source.item.cat.categories): source for source in unnamed}
    if len(lengths) > 1 and len({source.judges for source in unnamed}) > 1:
        (few, short), *_, (many, long) = sorted(lengths.items())
        raise InputError(
            f"{short.table.name} has {few:,} items and {long.table.name} {many:,}. With no item "
            "column their rows cannot be matched. Map a column as item, or write N/A where a "
            "score is missing."
        )

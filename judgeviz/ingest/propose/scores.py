"""The columns that hold a judge's scores, or the text that they are read from."""

from collections.abc import Sequence

from judgeviz.ingest import names, wide
from judgeviz.ingest.answers.verdicts import AnswerReader
from judgeviz.ingest.columns import Column, survey, titles
from judgeviz.ingest.lists import longest_list
from judgeviz.ingest.propose.draft import Draft
from judgeviz.ingest.propose.orders import without_restated
from judgeviz.ingest.propose.texts import is_a_prompt, sides_named_in
from judgeviz.ingest.questions import Choice, UnsureError, quoted
from judgeviz.numerals import to_numbers
from judgeviz.study.customary import level_of
from judgeviz.study.mapping import MEMBER, SCORE_ROLES

_USUAL_RUNS, _MOST_RUNS, _ANSWERS_COMPARED = 5, 30, 30
_LAYOUTS = {
    "criteria": "Each is a criterion",
    "judges": "Each is a judge",
    "systems": "Each is the score of another system's response",
    "score": "They are repeated runs of one judge",
}
_OF_CRITERIA = names.words("scores metrics criteria judge verdicts checks dimensions ratings")
# These may as well hold the judged system's answer.
_VAGUE_ANSWERS = ("answer", "answers", "raw_answer", "raw_output", "raw_response")


def find_scores(draft: Draft) -> None:
    told = bool(draft.of(*SCORE_ROLES)) or "score" in draft.chosen
    if not (told or draft.known.parses_answers) and (named := _named(draft)):
        _lay_out(draft, named)
    if "answer" not in draft.chosen:
        draft.give("answer", _judges_text(draft)[:1])
    if not told and "answer" not in draft.chosen:
        _check_against_text(draft)
    has_logprobs = len(draft.columns) < draft.table.cells.shape[1]
    if not (told or draft.of(*SCORE_ROLES, "answer") or has_logprobs):
        _left_over(draft)
    if draft.of("judges"):
        draft.give("judge", [])


def _named(draft: Draft) -> list[Column]:
    """Those whose name and values both say so."""
    people = _people(draft)
    rated = [column for column in draft.free if column.could_be_judged or column in people]
    if not draft.table.has_header:
        return [column for column in rated if column.kind != "words"][-1:]
    named = [c for c in rated if c.is_named_a_score and (c.kind != "words" or c.ends_on_a_verdict)]
    named = [column for column in named if column.kind != "words" or column.words_verdicts < 0.5]
    named = without_restated(draft, named) or _explained(draft)
    # A prediction is the judge's only where nothing else is.
    named = [column for column in named if not column.may_be_a_response] or named
    if sum(column.name[-1:].isdecimal() for column in named) > 1:
        named, rated = ([c for c in some if not c.words & names.AVERAGE] for some in (named, rated))
    if matched := _named_as_gold_is(draft, named, rated):
        return matched
    if unpaired := [c for c in named if c.picks_a_side and not _is_of_a_pair(draft, c)]:
        named = [column for column in named if column not in unpaired] or named
    if winners := [column for column in named if column.picks_a_side]:
        overall = [c for c in winners if "winner" in c.words and set(c.stem) <= names.OVERALL]
        settled = [c for c in winners if not any(word.isdecimal() for word in c.words)]
        return overall[:1] or (settled if len(settled) == 1 else winners)
    for exact in (c for c in draft.free if c.name in ("score", "scores") and c.kind != "text"):
        rivals = [
            c for c in named if c.by_a_judge and c.kind == exact.kind and c.words & names.SCORE
        ]
        return [_one_of(draft, [exact, *(c for c in rivals if not draft.follows(c, exact))])]
    named = [
        column
        for column in named
        if column.words & names.JUDGE or names.names_a_model(column.title)
    ] or named
    named += _counterparts(draft, named, rated)
    # Each of several nested results may hold flags beside its score.
    leaves = [c for c in named if c.parent and c.title.rpartition(".")[2].lower() in names.SCORE]
    named = leaves if len(leaves) > 1 else named
    general, specific = [c for c in named if not c.stem], [c for c in named if c.stem]
    numeric = [column for column in specific if column.kind == "numbers"]
    specific = [column for column in specific if column.kind != "words" or not numeric]
    if len(numeric) > 1 or (
        numeric and all(c in numeric or draft.follows(c, numeric[0]) for c in specific)
    ):
        specific = numeric
    if len(specific) > 1 or (specific and not general):
        # Where the judge's columns say whose they are, one that does not is someone else's.
        marked = all(column.words & names.JUDGE and not column.parent for column in specific)
        if len(specific) > 1 and all(column.parent for column in specific):
            rated = [column for column in rated if column.parent]
        chosen = list(specific) if marked else _with_neighbours(draft, specific, rated)
        if any(names.names_a_criterion(c.title) for c in specific) and not wide.grid(
            titles(specific)
        ):
            chosen += [c for c in general if c.name != "label" and _sums_up(c, specific)]
        return [column for column in draft.free if column in chosen]
    rivals = [c for c in general if c.name != "label"] + specific or general
    rivals = [column for column in rivals if column.words & {"judge", "grader"}] or rivals
    rivals.sort(key=lambda column: (column.kind != "numbers", -len(column.counts)))
    rivals = rivals[:1] + [column for column in rivals[1:] if not draft.follows(column, rivals[0])]
    graded = [column for column in rivals if not column.is_two_way]
    return [_one_of(draft, graded if len(graded) == 1 else rivals)] if rivals else []


def _counterparts(draft: Draft, named: list[Column], rated: list[Column]) -> list[Column]:
    """As `jury.fair` is of `llm.fair`, and a part of a total is of the other parts."""
    leaves = {c.title.rpartition(".")[2] for c in named if c.parent}
    found = [c for c in rated if c.parent and c.title.rpartition(".")[2] in leaves]
    numeric = [column for column in draft.free if column.kind == "numbers"]
    for at, total in enumerate(numeric):
        if "total" in total.words and at > 1:
            before = numeric[:at][::-1]
            cells = draft.side_by_side(total, *before).apply(to_numbers).to_numpy(float)
            adds_up = (cells[:, 1:].cumsum(axis=1) == cells[:, :1]).all(axis=0)
            found += before[: adds_up.argmax() + 1] if len(cells) > 2 and adds_up[1:].any() else []
    return [column for column in found if column not in named] if named else []


def _explained(draft: Draft) -> list[Column]:
    """Whatever they are called, verdicts that come with a reason each are a judge's."""
    reasons = [c for c in draft.free if c.words & names.REASONING and c.kind == "text"]
    verdicts = [c for c in draft.free if c.kind in ("labels", "numbers") and c.could_be_scores]
    verdicts = [c for c in verdicts if not (c.by_people or c.is_reference or c.counts_up)]
    verdicts = [
        c for c in verdicts if not (names.names_a_measure(c.title) or c.words & names.STATUS)
    ]
    found = []
    for reason in reasons:
        about = reason.words - names.REASONING
        alike = [c for c in verdicts if about <= c.words and c.parent == reason.parent]
        found += alike if len(alike) == 1 else []
    return list(dict.fromkeys(found))


def _is_of_a_pair(draft: Draft, column: Column) -> bool:
    """A winner may also be that of a game in the judged text."""
    return column.kind in ("numbers", "labels") or bool(sides_named_in(draft, column))


def _sums_up(general: Column, criteria: list[Column]) -> bool:
    """As a verdict beside the criteria does, and a pupil's `grade` does not."""
    beside = general.parent == criteria[0].parent and general.shares_scale(criteria)
    return general.kind != "words" and (general.is_two_way or general.by_a_judge or beside)


def _named_as_gold_is(draft: Draft, named: list[Column], rated: list[Column]) -> list[Column]:
    """Apart from who gave them, as `judge_pass` is beside `human_pass`."""
    gold = _gold(draft) + [c for c in draft.free if c.is_reference and c.could_be_rated]
    subjects = {column.subject for column in gold} - {()}
    matched = [c for c in named or rated if c.subject in subjects and c.shares_scale(gold)]
    if len(matched) > 1:  # Then a column of unknown name that both sides have is a criterion too.
        alike = [c for c in rated if c.subject in subjects and c.shares_scale(matched)]
        matched = [column for column in rated if column in (*matched, *alike)]
    if len(matched) == 1 and not matched[0].stem:
        rivalled = any(names.names_a_model(column.title) for column in named)
        return matched if matched[0] in named and not rivalled else []
    enough = len(matched) > 1 or len(named) < 3
    return matched if enough and any(column.stem for column in matched) else []


def _with_neighbours(draft: Draft, sure: list[Column], rated: list[Column]) -> list[Column]:
    """And the columns of unknown name that stand in a row with them, on their scale."""
    place, found = {title: at for at, title in enumerate(draft.columns)}, set(sure)
    others = [
        c for c in rated if c not in found and c.stem and c.kind != "words" and not c.counts_up
    ]
    columns = list(draft.columns.values())
    for column in (*others, *reversed(others)):
        at = place[column.title]
        beside = [
            c for c in columns[max(at - 1, 0) : at + 2] if c in found and c.kind == column.kind
        ]
        # Flags are everywhere, so one that is a verdict has to stand among plain criteria.
        among_criteria = sum(names.names_a_criterion(c.title) for c in sure) > 1
        if column.shares_scale(beside) and (among_criteria or not column.is_two_way):
            found.add(column)
    # One criterion and one unknown column are no row yet.
    vouched = len(found) > 2 or names.names_a_model(sure[0].title) or sure[0].parent
    return list(found) if vouched else sure


def _one_of(draft: Draft, rivals: list[Column]) -> Column:
    if len(rivals) == 1:
        return rivals[0]
    choices = [Choice.mapping(f'Only "{c.title}"', score=[c.title]) for c in rivals[:3]]
    judged, others = ([c for c in rivals if c.by_a_judge == is_it] for is_it in (True, False))
    if judged and others and not _gold(draft):
        words = f'"{judged[0].title}", and "{others[0].title}" is gold'
        choices.append(Choice.mapping(words, score=titles(judged[:1]), gold=titles(others[:1])))
    raise UnsureError(
        f"{draft.table.name}: which of {quoted(titles(rivals))} holds the judge's scores?",
        choices + _layout_choices(rivals, ("criteria", "judges")),
    )


def _left_over(draft: Draft) -> None:
    """With nothing named a score, only a scale that is known can vouch for a column."""
    rated = [column for column in draft.free if column.could_be_judged and not column.counts_up]
    vouching = _gold(draft) + _people(draft)
    if on_scale := [c for c in rated if c.is_on(draft.known.scale) or c.shares_scale(vouching)]:
        _lay_out(draft, [c for c in rated if c in (*on_scale, *_people(draft))])
        return
    people = [c for c in draft.free if c in vouching and not c.words & names.AVERAGE]
    listed = longest_list(draft.table, titles(people)) > 1
    if (len(people) > 1 or listed) and not any(c.name.startswith("gold") for c in people):
        # Their agreement is all there is.
        draft.give("criteria" if listed and len(people) > 1 else "score", people)
        return
    rated += [c for c in draft.free if c.is_computed and c.could_be_scores and c.kind != "words"]
    rated = [c for c in rated if c.kind != "words"] or [
        c for c in rated if c.repeats or len(c.cells) > 2
    ]
    texts = [
        c for c in draft.free if c.kind == "text" and not c.by_people and c.states_verdicts > 0.2
    ]
    choices = [Choice.mapping(f'"{c.title}" is the judge\'s text', answer=[c.title]) for c in texts]
    layouts = ("systems", "judges") if wide.grid(titles(rated)) else ("judges", "criteria")
    choices += _layout_choices(rated, layouts) if len(rated) > 1 else []
    choices += [Choice.mapping(f'"{c.title}" is the score', score=[c.title]) for c in rated]
    if choices:
        raise UnsureError(
            f"{draft.table.name} has no column that is named as a score. Where is it?", choices
        )


def _judges_text(draft: Draft) -> list[Column]:
    """Beside a question, `answer` is the judged response, unless it words a verdict."""
    free, scored = draft.free, bool(draft.of(*SCORE_ROLES))
    asked = any(map(is_a_prompt, free))
    answered = any(column.name in ("response", "output", "completion") for column in free)
    found = [c for name in names.SYNONYMS["answer"].split() for c in free if c.name == name]
    vague = [
        c for c in found if c.name in _VAGUE_ANSWERS and (asked or (scored and c.kind == "text"))
    ]
    found = [c for c in found if c not in vague or c.words_verdicts > 0.5 or (scored and answered)]
    if found or scored:
        return found
    told = [c for c in free if c.by_a_judge or c.words & (names.REASONING | names.SCORE)]
    told += [c for c in free if c.words & names.RESPONSE and c.kind == "text" and not asked]
    told = [c for c in told if c.cells and not (c.by_people or c.is_measure or c.is_reference)]
    told = [c for c in told if not (asked and c.words & names.RESPONSE and "judge" not in c.words)]
    return [c for c in told if draft.known.parses_answers or c.states_verdicts >= 0.5]


def _check_against_text(draft: Draft) -> None:
    """A `label` or a `quality` that the judge's own words contradict is someone else's."""
    scores, texts = draft.columns_of("score"), draft.columns_of("answer")
    if len(scores) != 1 or not texts or scores[0].by_a_judge or texts[0].states_verdicts < 0.8:
        return
    if not (scores[0].stem or scores[0].name == "label") or texts[0].name in _VAGUE_ANSWERS:
        return
    cells = draft.side_by_side(scores[0], texts[0])[:_ANSWERS_COMPARED]
    stated, scale = cells[scores[0].title], scores[0].labels
    given = [level_of(cell, scale) for cell in stated] if scale else to_numbers(stated)
    read = AnswerReader(cells[texts[0].title].tolist()).read(scale)
    agreeing = [
        found.score == score for found, score in zip(read, given, strict=True) if found.span
    ]
    if sum(agreeing) < 0.9 * len(agreeing):
        score, text = scores[0].title, texts[0].title
        raise UnsureError(
            f'{draft.table.name}: "{score}" is not what "{text}" says. Which is the '
            "judge's score?",
            [
                Choice.mapping(f'"{text}", and "{score}" is gold', answer=[text], gold=[score]),
                Choice.mapping(f'"{text}" alone', answer=[text], score=[], gold=[]),
                Choice.mapping(f'"{score}"', score=[score]),
            ],
        )


def _lay_out(draft: Draft, chosen: list[Column]) -> None:
    name, longest = draft.table.name, longest_list(draft.table, titles(chosen))
    if longest > _MOST_RUNS or longest > max(len(draft.table.cells), _USUAL_RUNS):
        role = "score" if len(chosen) == 1 else "criteria"
        raise UnsureError(
            f'{name}: a cell of "{chosen[0].title}" lists {longest:,} scores. Of what?',
            [
                Choice.mapping("Each is of another item", item=[MEMBER]),
                Choice.mapping("They are runs on one item", **{role: titles(chosen)}),
            ],
        )
    if len(chosen) == 1:
        sides = [(str(side),) for side in range(1, longest + 1)]
        draft.give("systems" if longest > 1 and _have_responses(draft, sides) else "score", chosen)
    elif layout := _layout(draft, chosen):
        draft.give(layout, chosen)
    else:
        question = f"{name} has scores in {quoted(titles(chosen))}. What sets them apart?"
        alone = [Choice.mapping(f'Only "{c.title}"', score=[c.title]) for c in chosen[:3]]
        raise UnsureError(question, _layout_choices(chosen, tuple(_LAYOUTS)) + alone)


def _layout(draft: Draft, chosen: list[Column]) -> str | None:
    """What several columns of scores are: judges, criteria, systems or runs."""
    owners, crossed = wide.owners_of(titles(chosen)), wide.grid(titles(chosen))
    spelled, gold = ["_".join(owner) for owner in owners], _gold(draft)
    # `base_scores` and `tuned_eval` are the base system's and the tuned one's.
    systems = [(set(owner) - names.SCORE or set(owner)) <= names.SYSTEMS for owner in owners]
    if _have_responses(draft, owners) or all(systems) or (crossed and any(systems)):
        return "systems"
    if all(name.isdecimal() for name in spelled):
        shared = frozenset.intersection(*(column.words for column in chosen))
        if shared & {"judge", "grader", "evaluator"} and not shared & {"run", "trial"}:
            return "judges"
        return "score" if shared <= names.RUNS | names.SCORE | names.JUDGE and not crossed else None
    rated_apart = {column.subject for column in gold} & {column.subject for column in chosen}
    alike = all(column.shares_scale(chosen[:1]) for column in chosen[1:])
    if not crossed and ((draft.of("judge") and alike) or len(rated_apart) > 1):
        return "criteria"
    if any(map(names.names_a_model, spelled)) or all("judge" in owner for owner in owners):
        # Models with a score each on a question, and no response in sight, may be who was judged.
        answered = any(c.words & names.RESPONSE and c.kind == "text" for c in draft.free)
        return None if any(map(is_a_prompt, draft.free)) and not (answered or gold) else "judges"
    nested = all(_OF_CRITERIA.intersection(c.parent.split(".")) for c in chosen)
    if not crossed and (nested or any(map(names.names_a_criterion, spelled))):
        return "criteria"
    return "judges" if gold or not any(column.is_named_a_score for column in chosen) else None


def _layout_choices(chosen: list[Column], roles: Sequence[str]) -> list[Choice]:
    named = titles(chosen)
    return [Choice.mapping(f"{_LAYOUTS[role]}: {quoted(named)}", **{role: named}) for role in roles]


def _have_responses(draft: Draft, owners: Sequence[wide.Words]) -> bool:
    """Whether each has a response of its own, or a model that wrote one."""
    for shared, family in wide.counterparts(draft.table, owners).items():
        words, column = set(shared.split("_")), draft.columns.get(family[0])
        if not column or not words & (names.RESPONSE | {"model", "system"}):
            continue
        judged = words & (names.REASONING | {"judge", "raw"}) or column.words_verdicts > 0.8
        if words & names.IDS or not (judged or column.kind in ("numbers", "labels")):
            return True
    return False


def _gold(draft: Draft) -> list[Column]:
    """Here or in its own file, before it is settled which columns those are."""
    apart = survey(draft.known.gold).values() if draft.known.gold else ()
    beside = (column for column in draft.free if column.by_people)
    return [c for c in (*apart, *beside) if c.could_be_rated] + draft.columns_of("gold")


def _people(draft: Draft) -> list[Column]:
    called = {names.plain_name(name) for name in draft.known.humans}
    return [column for column in draft.free if column.name in called] if called else []

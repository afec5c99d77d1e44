"""What a reader should know about a study's data before trusting its figures."""

from judgeviz.numerals import counted
from judgeviz.results import per_study
from judgeviz.study.notice import Notice
from judgeviz.study.study import Study

_FEW_GROUPS = 20
# These are no warnings. They stand in the account of how the files were read.
_OF_THE_READING = ("inferred_scale", "guessed_roles")


def all_notes_on(study: Study) -> list[str]:
    """With those of the reading, for a command that gives no account of it."""
    return list(dict.fromkeys([*study.warnings, *(n.message for n in notices_on(study))]))


@per_study
def notices_on(study: Study) -> list[Notice]:
    """The notices from reading it, and those that its decisions and groups call for."""
    notices = [notice for notice in study.notices if notice.code not in _OF_THE_READING]
    notices = _without_earlier_days(study, notices)
    given = study.given_groups
    if given is not None and (groups := given.max(initial=0) + 1) < _FEW_GROUPS:
        rough = (
            f"Intervals resample whole groups, and with only {groups} they are rough. If the "
            "column is a slice and its items are independent, do not map it as group."
        )
        notices.append(Notice("few_groups", rough))
    for criterion in study.criteria:
        of_what = f" for {criterion}" if criterion else ""
        gold = study.gold_for(criterion)
        if gold and gold.left_aside:
            said = (
                f"The labels of {counted(gold.left_aside, 'item')}{of_what} are left out, because "
                "those items were not chosen at random. The figures are from the random sample."
            )
            notices.append(Notice("gold", said))
        scales = {c.scale for c in study.design.plain if c.criterion == criterion}
        if gold and (
            split := max(
                (study.responses.count(gold.held_to(scale).tied) for scale in scales), default=0
            )
        ):
            said = (
                f"The raters split evenly on {counted(split, 'item')}{of_what}. Each of their "
                "answers counts for an equal share, until someone settles the item."
            )
            notices.append(Notice("gold", said))
    for note, count in study.decisions["note"].value_counts().items():
        if count:
            notices.append(Notice("decision_note", f"For {count:,} decisions, {note}."))
    sampled = {(c.judge, why) for c in study.conditions if (why := c.provenance.sampled_because)}
    for judge, why in sorted(sampled):
        said = f"{judge} was sampled and has no stored probabilities, because {why}."
        notices.append(Notice("sampled", said, judge))
    for judge in sorted({c.judge for c in study.conditions if c.provenance.own_temperature}):
        said = f"{judge} takes no temperature but its own, which is recorded as 1."
        notices.append(Notice("sampled", said, judge))
    return notices


def _without_earlier_days(study: Study, notices: list[Notice]) -> list[Notice]:
    """A daily job would otherwise repeat the same note for every day that it has run."""
    earlier = {*[batch.id for batch in study.batches if batch.suffix][:-1]}
    kept = [
        notice
        for notice in notices
        if not (notice.code == "repeats" and notice.batches and earlier >= {*notice.batches})
    ]
    if left_out := len(notices) - len(kept):
        notes = counted(left_out, "more note")
        said = f"Earlier batches have {notes} on repeated ids."
        kept.append(Notice("repeats", said))
    return kept

"""Whose a new file's ratings are: another rater's, a copy, or a known rater's corrections."""

from dataclasses import replace

from judgeviz.ingest.questions import Choice, UnsureError
from judgeviz.numerals import counted
from judgeviz.study.batches import noted
from judgeviz.study.combine import clashing
from judgeviz.study.mapping import FILE, Mapping
from judgeviz.study.study import Study
from judgeviz.study.tables import GOLD_KEYS, has_keys_of, is_in

# So many equal ratings are no chance: of any file, and of a file that rates nothing else.
_SURELY_COPIED, _LIKELY_COPIED = 20, 8


def with_raters_settled(study: Study, piece: Study, mapping: Mapping, file_name: str) -> Study:
    """A rater's new rating of an item stands, if it is certain that the rater is the same.
    `file_name` names the rater where the mapping says to go by the file."""
    if piece.gold.empty:
        return piece
    batch = piece.batches[-1]
    named = bool(batch.mapping and batch.kind == "gold" and batch.mapping.columns.get("judge"))
    raters = piece.gold["rater"].cat.categories
    if mapping.rater and not named:
        rater = file_name if mapping.rater == FILE else mapping.rater
        names = {name: f"{rater}: {name}" if len(raters) > 1 else rater for name in raters}
        piece = _with_raters_named(piece, names)
    if study.gold.empty:
        return piece
    if "same-gold" not in mapping.accept and (copied := _copied_raters(study, piece)):
        if mapping.repeats != "last":
            raise _ask_of_copy(batch.name, *next(iter(copied.items())), mapping)
        piece = _with_raters_named(piece, copied)
    if not len(earlier := clashing(study.gold_in_force, piece.gold, GOLD_KEYS)):
        return piece
    if not (named or mapping.repeats == "last"):
        item, rater = earlier.iloc[0][["item", "rater"]]
        raise UnsureError(
            f'{batch.name} gives item "{item}" another rating than the study has from "{rater}". '
            "Whose are its ratings?",
            [
                Choice("Another person's, so both count", {"rater": FILE}),
                Choice("The same person's corrections, which stand", {"repeats": "last"}),
            ],
        )
    piece = replace(
        piece, gold=piece.gold.assign(corrects=has_keys_of(piece.gold, earlier, GOLD_KEYS))
    )
    said = f"it corrects {counted(len(earlier), 'rating')}. The earlier ones count no more."
    return noted(piece, "corrected_gold", said)


def _with_raters_named(piece: Study, names: dict[str, str]) -> Study:
    return replace(
        piece, gold=piece.gold.assign(rater=piece.gold["rater"].astype("str").replace(names))
    )


def _copied_raters(study: Study, piece: Study) -> dict[str, str]:
    """Each new rater whose ratings all equal those of one that the study has, with that one."""
    new = piece.gold[~piece.gold["rater"].isin(study.gold["rater"].cat.categories)]
    old = study.gold[is_in(study.gold["item"], new["item"])]
    mine, theirs = (
        t[[*GOLD_KEYS, "score"]].dropna().astype(dict.fromkeys(GOLD_KEYS, "str"))
        for t in (new, old)
    )
    both = mine.merge(theirs, on=["criterion", "item"])
    pairs = both.assign(equal=both["score_x"] == both["score_y"]).groupby(["rater_x", "rater_y"])
    sizes, copied = mine["rater"].value_counts(), {}
    for (rater, other), rows in pairs:
        enough = _LIKELY_COPIED if len(rows) == sizes[rater] else _SURELY_COPIED
        if len(rows) >= enough and rows["equal"].all() and rows["score_x"].nunique() > 1:
            copied[str(rater)] = str(other)
    return copied


def _ask_of_copy(file: str, rater: str, other: str, mapping: Mapping) -> UnsureError:
    return UnsureError(
        f'"{rater}" in {file} agrees with the study\'s "{other}" on every item that both rated. '
        "Are these the same ratings?",
        [
            Choice("Yes, so they count once", {"repeats": "last"}),
            Choice("No, two people rated apart", {"accept": [*mapping.accept, "same-gold"]}),
        ],
    )

"""The largest input that judgeviz accepts."""

from judgeviz.errors import InputError

FILE_BYTES = 1024**3
DECISIONS = 20_000_000
CONDITIONS = 2_000
LEVELS = 1_001
COLUMNS = 5_000
CELLS = 250_000_000
REVIEW_BYTES = 50 * 1024**2


def check_file_size(name: str, size: int, so_far: bool = False) -> None:
    if size > FILE_BYTES:
        held = "is" if so_far else f"holds {size / 1024**3:.1f} GB,"
        raise InputError(f"{name} {held} over the limit of 1 GB a file. Split it.")


def check_rows(name: str, rows: int) -> None:
    if rows > DECISIONS:
        raise InputError(
            f"{name} has more rows than the limit of {DECISIONS:,} decisions a study. "
            "Audit a sample of the items."
        )


def check_columns(name: str, columns: int, rows: int = 1) -> None:
    if columns > COLUMNS or columns * rows > CELLS:
        raise InputError(
            f"{name} is over the limit of {COLUMNS:,} columns or {CELLS:,} cells a table. "
            "Give each score a row, and leave out the columns that are not needed."
        )


def check_study_size(decisions: int, conditions: int) -> None:
    check_decisions(decisions)
    check_conditions(conditions)


def check_decisions(decisions: int) -> None:
    if decisions > DECISIONS:
        raise InputError(
            f"{decisions:,} decisions are over the limit of {DECISIONS:,} a study. "
            "Audit a sample of the items."
        )


def check_conditions(conditions: int) -> None:
    if conditions > CONDITIONS:
        raise InputError(
            f"{conditions:,} or more conditions are over the limit of {CONDITIONS:,} a study. "
            "Check that the judge, variant and criterion columns hold names, not ids or text."
        )


def check_review_size(size: int) -> None:
    if size > REVIEW_BYTES:
        raise InputError(
            f"The study's review is over the limit of {REVIEW_BYTES // 1024**2} MB. Pin fewer or "
            "smaller charts."
        )

"""What a file's name says of its scores, where no column does."""

import re
from collections.abc import Sequence

from judgeviz.errors import InputError

# In a mapping, this stands for the file's name: `--map run=@file`.
FILE = "@file"
FILE_ROLES = ("judge", "run", "variant", "criterion")

_RUN = re.compile(r"(?i)(.*?)[-_. ]*(?<![a-z])((?:run|trial|seed|repeat|rep|epoch)[-_ ]?\d+)")
_UNNAMED = "judge"


def named_by_files(stems: Sequence[str], role: str | None) -> list[dict[str, str]]:
    """Each file's roles. Unless told, names such as `gpt-4o_run2` give a judge and its run, and
    any others a judge."""
    if role not in (None, *FILE_ROLES):
        raise InputError(f"A file's name can be a {', '.join(FILE_ROLES)}, and not the {role}.")
    runs = [match for stem in stems if (match := _RUN.fullmatch(stem))]
    if role in (None, "run") and len(runs) == len(set(stems)) == len(stems) > 1:
        return [{"judge": match[1] or _UNNAMED, "run": match[2]} for match in runs]
    return [{"judge": _UNNAMED, role or "judge": stem} for stem in stems]

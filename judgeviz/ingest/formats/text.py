"""A file's bytes as the text of its table."""

import re

from judgeviz.errors import InputError

_SAVE_AGAIN = "Save it as CSV (UTF-8) or as .xlsx."
# After a quotation mark, a fence may be part of a cell.
_OPENING_FENCE = re.compile(r'(?m)\A([^"]{0,2000}?)^[ \t]*(```+|~~~)[\w -]*(?=\r?$)')


def decoded(content: bytes, name: str) -> str:
    from bs4 import UnicodeDammit  # Slow to import, and a start with no upload is spared it.

    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None:
        raise InputError(f"{name} is not a text table. {_SAVE_AGAIN}")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{name} is not a text table: line {line} has a NUL byte. {_SAVE_AGAIN}")
    # Files that were joined end to end keep each one's byte-order mark.
    return text.lstrip("\ufeff").replace("\n\ufeff", "\n")


def unfenced(text: str, name: str) -> str:
    """Without the Markdown code fence that a chat puts around a table. Lines keep their numbers."""
    if not (opening := _OPENING_FENCE.match(text)):
        return text
    above, fence = opening.groups()
    inside, below = text[opening.end() :], ""
    if (closing := inside.rfind(f"\n{fence}")) >= 0:
        inside, below = inside[:closing], inside[closing:].replace(fence, "", 1)
    if outside := above.lstrip() or below.lstrip():
        before = above if above.strip() else above + inside + below
        line = before.removesuffix(outside).count("\n") + 1
        raise InputError(
            f"{name}, line {line}: there is text outside the Markdown code fence ({fence}). "
            "Keep only the table."
        )
    return above + inside

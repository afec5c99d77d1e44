"""A file's bytes as the text of its table."""

import re

import chardet

from judgeviz.errors import InputError

# Given every encoding to choose from, chardet takes Western files for others.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1252", "cp1251", "cp932", "gb18030", "cp949"),
)
_PAGE = re.compile(r"(?i)\s*<(?:!doctype|html|\?xml)\b")
_SAVE_AGAIN = "Save it as CSV (UTF-8) or as .xlsx."
# After a quotation mark, a fence may be part of a cell.
_OPENING_FENCE = re.compile(r'(?m)\A([^"]{0,2000}?)^[ \t]*(```+|~~~)[\w -]*(?=\r?$)')


def encoding_of(content: bytes, name: str) -> str:
    detected = chardet.detect(content, max_bytes=len(content) or 1, include_encodings=_ENCODINGS)
    if (kind := detected["mime_type"]) != "application/octet-stream" and not detected["encoding"]:
        kind = str(kind).rpartition("/")[2].removeprefix("x-").upper()
        raise InputError(f"{name} is a file of the kind {kind}, and not a table. {_SAVE_AGAIN}")
    # A few control characters, such as a terminal's colours, make chardet call a text binary.
    return "utf-8" if detected["encoding"] in (None, "ascii") else str(detected["encoding"]).lower()


def decoded(content: bytes, name: str, encoding: str) -> str:
    try:
        text = content.decode(encoding)
    except LookupError as why:
        raise InputError(f'There is no encoding "{encoding}". Name one such as cp1252.') from why
    except UnicodeError as why:
        raise InputError(
            f"{name} is not a text table: its bytes are not text in {encoding}. {_SAVE_AGAIN}"
        ) from why
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{name} is not a text table: line {line} has a NUL byte. {_SAVE_AGAIN}")
    if _PAGE.match(text):
        raise InputError(f"{name} is a web page or XML, and not a table. {_SAVE_AGAIN}")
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

"""One pass over a file that holds none of it, so that one past a limit is refused at no cost."""

import re
from collections.abc import Iterator
from typing import IO

import numpy as np

from judgeviz import limits

_BYTES_AT_ONCE = 2**22
_TITLE_ROWS = 200


def count_rows(stream: IO[bytes], name: str) -> int:
    """About how many: lines that end outside quotes, or JSON objects that no other holds."""
    rows, depth, count = 0, 0, None
    for chunk in _chunks(stream, name):
        if count is None:
            is_json = re.match(rb'(?:\xef\xbb\xbf)?[\s\[]*\{\s*"', chunk)
            count = _objects if is_json else _nothing if b"\0" in chunk[:2000] else _lines
        found, depth = count(chunk, depth)
        rows += found
        limits.check_rows(name, rows - _TITLE_ROWS)
    return rows


def _chunks(stream: IO[bytes], name: str) -> Iterator[bytes]:
    size = 0
    while chunk := stream.read(_BYTES_AT_ONCE):
        size += len(chunk)
        limits.check_file_size(f"{name}, unpacked,", size, so_far=True)
        yield chunk


def _lines(chunk: bytes, quotes: int) -> tuple[int, int]:
    text = np.frombuffer(chunk, np.uint8)
    if not quotes and b'"' not in chunk:
        return int(np.count_nonzero(text == ord("\n"))), 0
    is_quote = text[(text == ord("\n")) | (text == ord('"'))] == ord('"')
    inside = np.logical_xor.accumulate(np.append(bool(quotes), is_quote))
    return int(np.count_nonzero(~inside[1:] & ~is_quote)), int(inside[-1])


def _objects(chunk: bytes, depth: int) -> tuple[int, int]:
    text = np.frombuffer(chunk, np.uint8)
    steps = np.where(text[(text == ord("{")) | (text == ord("}"))] == ord("{"), 1, -1)
    return int(np.count_nonzero(depth + steps.cumsum() == 0)), depth + int(steps.sum())


def _nothing(chunk: bytes, depth: int) -> tuple[int, int]:
    """In a binary file or UTF-16, any byte may be a part of something else."""
    return 0, 0

"""Damaged files for the readers, and odd text for the answer parser. A seed is a case."""

import gzip
import io
import json
import re
import zipfile
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import pandas as pd

import judgeviz
from judgeviz.ingest.answers.verdicts import parse_answer

ROOT = Path(__file__).parents[2]


WORDS = [
    *"\"'[]{}(),;|:=/\\-+*_#%.$ \t\r\n\0",
    *("", "0", "-1", "4", "4,5", "10", "1e308", "-1e308", "1e-320", "9" * 30, "9" * 5000, "nan"),
    *("inf", "null", "N/A", "true", "\ufeff", "\u0663", "\u00b2", "\u2212", "\u0130", "\U0001f600"),
    *("[]", "[[7]]", "[1, 2]", '["a"]', "1-5", "5-1", "0..1", "1-5:0", "a,b", "yes", "low", "ab"),
    *("Score: ", "final score", " out of ", "<think>", "</think>", "<score>", "\\boxed{", " to "),
    *("item", "judge", "score", "gold", "answer", "run", "scale", "group", "order", "criterion"),
    *("temperature", "logprob_1", "score_2", "noise", "first", "second"),
]


VALUES: list[Any] = [None, True, 0, -1, 0.5, 1e308, 10**400, float("nan"), [], {}, [[]], "\ud800"]


SCALES = [None, None, None, "1-5", "0-100", "0..1", "-2-2:0.5", "low,mid,high", "A,B"]


@cache
def samples() -> list[tuple[str, bytes]]:
    """The examples of the documentation, the real tools' exports, and a table in every format."""
    page = (ROOT / "docs" / "exports.md").read_text("utf-8")
    found = re.findall(r"```(csv|tsv|text|jsonl?)\n(.*?)```", page, re.S)
    files = [(f"example.{kind}", text.encode()) for kind, text in found]
    for path in sorted((ROOT / "tests" / "data" / "exports").glob("[a-z]*")):
        unpack = gzip.decompress if path.suffix == ".gz" else bytes
        files.append((path.name.removesuffix(".gz"), unpack(path.read_bytes())))
    table = pd.DataFrame(
        {"item": f"q{n // 4}", "judge": "ab"[n % 2], "run": n // 2 % 2, "group": n // 8}
        | {"scale": "1-5", "score": n % 5 + 1, "gold": [n // 8 + 1, 3], "answer": f"Score: {n % 5}"}
        | {"temperature": 0.7, "logprob_1": -0.1, "logprob_2": -2.4}
        for n in range(24)
    )
    table.to_excel(book := io.BytesIO(), index=False)
    return [
        *files,
        *[("table.csv", table.to_csv(index=False).encode())] * 4,
        ("answers.csv", table.drop(columns="score").to_csv(index=False).encode()),
        ("table.tsv", table.to_csv(index=False, sep="\t").encode("utf-16")),
        ("table.csv.gz", gzip.compress(table.to_csv().encode(), mtime=0)),
        ("table.json", table.to_json(orient="split").encode()),
        ("table.jsonl", table.to_json(orient="records", lines=True).encode()),
        ("table.parquet", table.to_parquet()),
        ("table.xlsx", book.getvalue()),
    ]


def damaged(content: bytes, random: Random) -> bytes:
    if content.startswith(b"PK") and random.random() < 0.7:
        return _with_a_member_damaged(content, random)
    if content.lstrip().startswith((b"{", b"[")) and random.random() < 0.7:
        lines = content.splitlines() if b"}\n{" in content else [content]
        return "\n".join(json.dumps(_altered(json.loads(n), random)) for n in lines).encode()
    pieces = re.findall(rb"[\w.]+|[^\w.]", content) or [b""]
    for _ in range(random.choice([1, 1, 2, 4, 12])):
        at, word = random.randrange(len(pieces)), random.choice(WORDS).encode()
        if random.random() < 0.2:
            pieces = [word if piece == pieces[at] else piece for piece in pieces]
        else:
            pieces[at] = random.choice([word, word, pieces[at] + word, random.randbytes(1)])
    whole = b"".join(pieces)
    return whole[: random.randint(0, len(whole))] if random.random() < 0.1 else whole


def _with_a_member_damaged(content: bytes, random: Random) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(io.BytesIO(), "w") as new:
        if any(entry.compress_type > zipfile.ZIP_LZMA for entry in old.infolist()):
            return damaged(b"_" + content, random)[1:]
        target, written = random.choice(old.namelist()), new.fp
        for name in old.namelist():
            new.writestr(
                name, damaged(old.read(name), random) if name == target else old.read(name)
            )
    return written.getvalue()  # type: ignore[union-attr]


def _altered(value: Any, random: Random) -> Any:
    """With one value replaced or dropped, most often a deep one."""
    if not (isinstance(value, dict | list) and value) or random.random() < 0.1:
        return random.choice(random.choice([VALUES, WORDS]))
    key: Any = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if random.random() < 0.05:
        del value[key]
    else:
        value[key] = _altered(value[key], random)
    return value


def try_file(seed: int, folder: Path) -> str:
    random = Random(seed)
    name, content = random.choice(samples())
    (path := folder / name).write_bytes(damaged(content, random))
    gold = path if random.random() < 0.1 else None
    try:
        study = judgeviz.read_study(path, gold=gold, scale=random.choice(SCALES))
    except judgeviz.InputError:
        return "refused"
    if random.random() < 0.3:
        json.dumps(judgeviz.audit(study).to_dict(), allow_nan=False)
        judgeviz.save_study(study, folder / "saved.judgeviz")
        (folder / "saved.judgeviz").unlink()
    return "read"


def try_answer(seed: int) -> None:
    random = Random(seed)
    text = "".join(random.choices(WORDS, k=random.randint(1, 12)))
    if random.random() < 0.01:  # A judge that loops.
        text += "".join(random.choices(WORDS, k=random.randint(1, 3)))[:20] * 3000
    spelled = random.choice(SCALES)
    scale = judgeviz.Scale.parse(spelled) if spelled else None
    parsed = parse_answer(text, scale, cut_off=random.random() < 0.2)
    assert (parsed.score is None) != (parsed.reason is None), parsed
    assert not scale or parsed.score is None or scale.low <= parsed.score <= scale.high, parsed

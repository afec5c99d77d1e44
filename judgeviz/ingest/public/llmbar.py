"""LLMBar, whose publisher has a file for each subset, judge and prompt, as two tables."""

import hashlib
import io
import json
from itertools import product
from pathlib import Path

import pandas as pd

from judgeviz import progress
from judgeviz.errors import InputError
from judgeviz.ingest.public.catalogue import Published, altered, download, from_mirror
from judgeviz.resources import cache_folder
from judgeviz.storage.files import write_whole

SUBSETS = ("Natural", *(f"Adversarial/{n}" for n in ("Neighbor", "GPTInst", "GPTOut", "Manual")))
_JUDGES = ("GPT-4", "ChatGPT", "ChatGPT-0301", "LLaMA2", "PaLM2", "Falcon")
_PROMPTS = ("Vanilla", "Vanilla_NoRules", "CoT")
_ORDERS = {"swap = False": "ab", "swap = True": "ba"}
_SIDES = {"1": "a", "2": "b"}
# The columns that every figure depends on, and that each table's checksum covers.
_CHECKED = {
    "pairs.csv": ["item", "subset", "gold"],
    "verdicts.csv": ["item", "judge", "variant", "order", "verdict"],
}


def fetch_tables(published: Published, mirror: str) -> list[pd.DataFrame]:
    """The pairs and the verdicts. A mirror holds those two, as the cache does."""
    paths = cached = [cache_folder() / published.folder / name for name in _CHECKED]
    if mirror:
        paths = [from_mirror(published, name, mirror, checked=False) for name in _CHECKED]
    elif not all(path.exists() for path in cached):
        for path, table in zip(paths, _gathered(published), strict=True):
            _check(table, path.name, published)
            write_whole(path, table.to_csv(index=False).encode())
    tables = []
    for path in paths:
        try:
            table = pd.read_csv(io.BytesIO(path.read_bytes()), dtype="str", keep_default_na=False)
            tables.append(_check(table, path.name, published))
        except (ValueError, InputError):
            if path in cached:
                path.unlink()
            raise altered(str(path)) from None
    return tables


def checksum(table: pd.DataFrame, name: str) -> str:
    rows = sorted(table.reindex(columns=_CHECKED[name], fill_value="").to_numpy().tolist())
    return hashlib.sha256(json.dumps(rows).encode()).hexdigest()


def _check(table: pd.DataFrame, name: str, published: Published) -> pd.DataFrame:
    if checksum(table, name) != published.sha256[name]:
        raise altered("The download of LLMBar")
    return table


def _gathered(published: Published) -> tuple[pd.DataFrame, pd.DataFrame]:
    pairs, verdicts, wanted = {}, [], list(product(SUBSETS, _JUDGES, _PROMPTS))
    for done, (place, judge, prompt) in enumerate(wanted):
        progress.report(f"Fetching file {done + 1} of {len(wanted)}", done / len(wanted) / 2)
        path = download(published, f"{place}/evaluators/{judge}/{prompt}/result.json")
        subset, content = Path(place).name, path.read_bytes()
        path.unlink()
        try:
            for number, pair in enumerate(json.loads(content)):
                item = f"{subset}-{number}"
                texts = pair["input"], pair["output_1"], pair["output_2"]
                pairs[item] = item, subset, *texts, _SIDES[str(pair["label"])]
                for key, order in _ORDERS.items():
                    answer = pair["results"][-1][key]
                    reasoning = answer["completion"][0] if prompt == "CoT" else ""
                    verdict = _SIDES.get(str(answer["winner"]), "")
                    verdicts.append((item, judge, prompt, order, verdict, reasoning))
        except (ValueError, LookupError, TypeError):
            raise altered("The download of LLMBar") from None
    return (
        pd.DataFrame(
            pairs.values(),
            columns=["item", "subset", "instruction", "output_a", "output_b", "gold"],
        ),
        pd.DataFrame(verdicts, columns=[*_CHECKED["verdicts.csv"], "reasoning"]),
    )

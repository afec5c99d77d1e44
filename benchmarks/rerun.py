"""5 ranges x 4 temperatures x 10 draws on real translations, four ways.

    python -m benchmarks.rerun FOLDER_OF_MLQE_PE [--profile]

The three local ways share one loaded model, packed weights and all, so the ratios are those of the
methods alone. The slow ways judge only the items of middling length, and every figure is per item.
With OMP_NUM_THREADS=1 they are timed in CPU time, which a busy machine changes little.
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import openai
import torch

from benchmarks.timing import cpu_seconds, report, seconds
from judgeviz.judges.local.model import LocalModel
from judgeviz.judges.local.probe import multiply_rate
from judgeviz.judges.prompts import Prompt
from judgeviz.judges.run import started
from judgeviz.judges.spec import RunSpec
from tests.support import servers

SCALES, TEMPERATURES, DRAWS = ["0-4", "1-5", "2-6", "3-7", "0-9"], [0.3, 0.7, 1.0, 1.5], 10
ITEMS, GENERATED_ITEMS, BATCH = 32, 2, 8
Prompts = Sequence[Sequence[Prompt]]


def make_spec(folder: Path) -> RunSpec:
    return RunSpec.of(
        {
            "items": folder / "dev.roen.df.short.tsv",
            "columns": {"item": "index", "gold": "scores"},
            "task": "translation_quality",
            "fields": {"source": "original"},
            "judges": [servers.MODEL],
            "sample": ITEMS,
            "scales": SCALES,
            "temperatures": TEMPERATURES,
            "runs": DRAWS,
        }
    )


@torch.inference_mode()
def by_generate(judge: LocalModel, prompts: Prompts) -> None:
    """One temperature, as each takes the same work. Two new tokens are the fewest that hold an
    answer: a space and a digit."""
    for prompt in (prompt for item in prompts for prompt in item):
        judge.model.generate(
            torch.tensor([judge.tokens.encode(prompt)], device=judge.device),
            do_sample=True,
            temperature=TEMPERATURES[0],
            num_return_sequences=DRAWS,
            max_new_tokens=2,
        )


@torch.inference_mode()
def by_batched_passes(judge: LocalModel, prompts: Prompts) -> None:
    """Sorted by length, with logits for the last position alone: the best case for this way."""
    for of_one_range in zip(*prompts, strict=True):
        ids = sorted(map(judge.tokens.encode, of_one_range), key=len)
        for start in range(0, len(ids), BATCH):
            batch = judge.tokens.tokenizer.pad(
                {"input_ids": ids[start : start + BATCH]}, padding_side="left", return_tensors="pt"
            ).to(judge.device)
            positions = (batch["attention_mask"].cumsum(-1) - 1).clamp(min=0)
            judge.model(**batch, position_ids=positions, logits_to_keep=1, use_cache=False)


def by_llama_server(judge: LocalModel, prompts: Prompts, folder: Path) -> float:
    """One request a range, an item's ranges in a row so that its cache serves them."""
    with servers.ollama(folder):
        pass
    with servers.llama_server(folder, context=1024) as url:
        client = openai.OpenAI(base_url=url, api_key="none")
        options = {"max_tokens": 1, "logprobs": 20, "cache_prompt": True}
        bodies = [
            {"prompt": judge.tokens.text(p) + " "} | options for item in prompts for p in item
        ]
        client.post("/completions", body=bodies[-1], cast_to=object)
        return seconds(
            lambda: [client.post("/completions", body=b, cast_to=object) for b in bodies]
        )


def main(data: Path, scratch: Path) -> None:
    spec, study = make_spec(data), scratch / "study"
    with started(spec, study) as run:
        plan, judge = run.plan, LocalModel(spec.judges[0])
    items = plan.items.to_dict("records")
    prompts = [[arm.form.prompt(item) for arm in plan.arms] for item in items]
    judge.probabilities(prompts[:4])
    if "--profile" in sys.argv:
        with torch.profiler.profile() as profile:
            judge.probabilities(prompts[:8])
        print(profile.key_averages().table(sort_by="self_cpu_time_total", row_limit=10))
        return

    before = judge.shared.tokens_computed

    def whole_run() -> None:
        with started(spec, study) as run:
            run.judge(connect=lambda *_: judge)

    timed = cpu_seconds if torch.get_num_threads() == 1 else seconds
    whole = timed(whole_run)
    ours, speed = whole / ITEMS, (judge.shared.tokens_computed - before) / whole
    print(f"judgeviz, spec to saved study: {ours:.2f} s an item, {speed:.0f} tokens a second")
    embedding = judge.model.get_input_embeddings().weight.numel()
    rate, used = (
        multiply_rate(judge.device),
        2 * ((judge.judge.parameters or 0) - embedding) * speed,
    )
    print(
        f"  {used / 1e9:.0f} GFLOP/s in its layers, {used / rate:.0%} of a matrix "
        f"multiply's {rate / 1e9:.0f}"
    )

    by_length = sorted(prompts, key=lambda item: len(judge.tokens.encode(item[0])))

    def middling(count: int) -> Prompts:
        return by_length[(ITEMS - count) // 2 :][:count]

    batched = timed(lambda: by_batched_passes(judge, middling(BATCH))) / BATCH
    report(
        f"One batched pass a range: {batched:.2f} s, {batched / ours:.1f} times",
        "2.5",
        batched / ours >= 2.5,
    )
    one_temperature = timed(lambda: by_generate(judge, middling(GENERATED_ITEMS)))
    slow = one_temperature * len(TEMPERATURES) / GENERATED_ITEMS
    report(
        f"generate, 10 sequences a setting: {slow:.1f} s, {slow / ours:.0f} times",
        "135",
        slow / ours >= 135,
    )
    if servers.program("ollama") and servers.program("llama-server"):
        served = by_llama_server(judge, middling(BATCH), scratch) / BATCH
        print(f"llama-server, cache on: {served:.2f} s, {served / ours:.1f} times")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]), Path(temporary))

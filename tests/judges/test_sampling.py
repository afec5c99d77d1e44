"""Draws from stored probabilities, against arithmetic and against real generation."""

import copy

import numpy as np
import pytest
import torch
import transformers
from scipy import stats

from judgeviz import Scale
from judgeviz.judges.prompts import Form
from judgeviz.judges.tasks import built_in_tasks
from judgeviz.study.probabilities import Probabilities, draw, tempered, uniforms

SAMPLES, BATCH = 1200, 200


def stored(chances, paths=None):
    return Probabilities(np.array(["a"]), np.log([chances]), paths)


def test_temperature_and_top_p_on_single_tokens():
    levels = stored([0.05, 0.15, 0.3])
    assert tempered(levels, 1)[0] == pytest.approx([0.1, 0.3, 0.6])
    assert tempered(levels, 0.5)[0] == pytest.approx(np.array([1, 9, 36]) / 46)
    assert tempered(levels, 0)[0].tolist() == [0, 0, 1]
    assert tempered(levels, 1, top_p=0.8)[0] == pytest.approx([0, 1 / 3, 2 / 3])


def test_levels_of_several_tokens_are_tempered_token_by_token():
    # "1" starts 60% of answers, and then ends, or goes on to 10 or 11, evenly.
    levels = stored([0.2, 0.4, 0.2, 0.2], paths=((1,), (2,), (1, 0), (1, 1)))
    starts_with_1 = 0.36 / (0.36 + 0.16)
    third = starts_with_1 / 3
    assert tempered(levels, 0.5)[0] == pytest.approx([third, 1 - starts_with_1, third, third])


def test_more_runs_and_other_items_leave_earlier_draws_alone():
    few, many = uniforms(0, "p", ["b"], 3), uniforms(0, "p", ["a", "b"], 10)
    assert (few[0] == many[1, :3]).all()
    assert draw(np.array([[0, 0.5, 0, 0.5]]), np.array([[0, 0.49, 0.5, 0.999]])).tolist() == [
        [1, 1, 3, 3]
    ]


@torch.inference_mode()
def generated_levels(judge, prompt, temperature):
    """transformers' own sampling, allowed only the tokens that keep the answer on the scale."""
    tokenizer, model = judge.tokens.tokenizer, judge.model
    ids = torch.tensor([tokenizer.encode(judge.tokens.text(prompt) + " ")])
    digits = {tokenizer.convert_tokens_to_ids(digit): digit for digit in "0123456789"}

    def written(row):
        return "".join(digits.get(token, "|") for token in row[ids.shape[1] :].tolist())

    def on_the_scale(rows, scores):
        for row, row_scores in zip(rows, scores, strict=True):
            so_far = written(row)
            if "|" not in so_far:
                kept = {
                    t: row_scores[t].item()
                    for t, d in digits.items()
                    if so_far + d in prompt.labels
                }
                row_scores[list(digits) if so_far else slice(None)] = -torch.inf
                row_scores[list(kept)] = torch.tensor(list(kept.values()))
        return scores

    prefix, levels = model(ids[:, :-1], use_cache=True).cache, []
    torch.manual_seed(0)
    for _ in range(SAMPLES // BATCH):
        cache = copy.deepcopy(prefix)
        cache.batch_repeat_interleave(BATCH)
        rows = model.generate(
            ids.expand(BATCH, -1),
            cache=cache,
            do_sample=True,
            temperature=temperature,
            top_k=0,
            max_new_tokens=max(map(len, prompt.labels)),
            logits_processor=transformers.LogitsProcessorList([on_the_scale]),
        )
        levels += [prompt.labels.index(written(row).split("|")[0]) for row in rows]
    return np.bincount(levels, minlength=len(prompt.labels))


def fit(counts, chances):
    """The p-value of the counts under these chances, with rare levels pooled."""
    pool = np.where(chances * counts.sum() < 5, chances.argmin(), np.arange(len(counts)))
    seen, expected = (np.bincount(pool, side)[np.unique(pool)] for side in (counts, chances))
    return stats.chisquare(seen, expected * counts.sum()).pvalue


@pytest.mark.parametrize("scale", ["1-5", "1-100"])
@pytest.mark.slow
def test_stored_probabilities_agree_with_real_sampling(chat_model, scale):
    form = Form(built_in_tasks()["review_satisfaction"], Scale.parse(scale))
    prompt = form.prompt({"review": "Good soup."})
    ((reading,),) = chat_model.probabilities([[prompt]])
    stops = None if reading.stop_entropy is None else reading.stop_entropy[None]
    levels = Probabilities(np.array(["a"]), reading.logprobs[None], reading.paths, stops)

    real = generated_levels(chat_model, prompt, 0.7)
    drawn = draw(tempered(levels, 0.7), uniforms(0, "p", ["a"], 200_000))[0]

    assert fit(real, np.bincount(drawn, minlength=len(real)) / len(drawn)) > 0.01
    # The same test can tell the wrong temperature, and on 1-100 the tempering of whole labels.
    assert fit(real, tempered(levels, 1)[0]) < 0.001
    if scale == "1-100":
        assert fit(real, tempered(stored(np.exp(reading.logprobs)), 0.7)[0]) < 0.001

"""Prompts as their authors wrote them."""

import json

import pytest

from judgeviz import InputError, Scale
from judgeviz.judges.pasted import stated_scale
from judgeviz.judges.prompts import Form
from judgeviz.judges.tasks import Task
from tests.support.mock_server import error, says

SERVED = [{"model": "m", "server": "mock"}]
RUBRIC = 'Rate {review} from 1 to 5. Reply in JSON: {"clarity": <score>, "tone": <score>}'


def shown(prompt, scale=None, **fields):
    task = Task(prompt=prompt)
    return Form(task, Scale.parse(scale or task.scale)).prompt(fields).text


@pytest.mark.parametrize(
    ("prompt", "scale"),
    [
        ("Explain in 2-3 sentences, then rate it 1-10.", "1-10"),
        ("From 1 (very poor) to 5 (flawless).", "1-5"),
        ("Score 0-100. 0-49: weak. 50-100: fine.", "0-100"),
        ("A number between 0.0 and 1.0.", "0..1"),
        ('Answer "PASS" or "FAIL".', "FAIL,PASS"),
        ("Reply with A, B or tie.", "A,tie,B"),
        ("Rate tone 1-5 and length 0-3.", "None"),
        ("How good is it?", "None"),
    ],
)
def test_the_scale_that_a_prompt_states(prompt, scale):
    assert str(stated_scale(prompt)) == scale


@pytest.mark.parametrize(
    "prompt",
    [
        'Rate {text}, 1-5, as {"score": n}',
        'Rate {{ text }}, 1-5, as {"score": n}',
        'Rate {text}, 1-5, as {{"score": n}}',
    ],
)
def test_braces_are_read_as_each_kind_of_template_writes_them(prompt):
    assert shown(prompt, text="{x}") == 'Rate {x}, 1-5, as {"score": n}'


def test_another_range_replaces_the_stated_one_unless_levels_are_described():
    assert shown("Rate {t} from 1 (bad) to 5.", "0-9", t="5") == "Rate 5 from 0 (bad) to 9."
    described = shown("Rate {t} 1-5, where 3 is fair.", "0-9", t="it")
    assert described.startswith("Rate it 1-5, where 3 is fair.\n\nUse another scale")
    assert described.endswith("one whole number from 0 to 9.")


def test_the_system_message_and_the_prompt_go_word_for_word_and_json_gives_criteria(
    server, judge, spec, file
):
    server.answer = lambda _: says('{"clarity": 4, "tone": {"score": 2, "reason": "3"}}', top=None)
    task = {"system": "You grade {item2}.", "prompt": RUBRIC}
    asked = spec(
        judges=SERVED, task=task, items=file("review,item2\nFine.,soup\nBad.,tea\n"), runs=2
    )
    for _ in range(2):
        study = judge(asked)

    assert {c.criterion: study.scores(c).value.tolist() for c in study.conditions} == {
        "clarity": [4] * 4,
        "tone": [2] * 4,
    }
    assert len(server.bodies) == 1 + 4
    assert [
        {"role": "system", "content": "You grade soup."},
        {"role": "user", "content": RUBRIC.replace("{review}", "Fine.")},
    ] in [body["messages"] for body in server.bodies]
    assert server.bodies[-1]["response_format"] == {"type": "json_object"}
    assert study.decisions["input_tokens"].sum() == 4 * 600


@pytest.mark.parametrize("takes", ["json_schema", "json_object", None])
def test_structured_output_is_asked_for_as_far_as_the_server_has_it(server, judge, spec, takes):
    def answer(body):
        if (kind := body.get("response_format", {}).get("type")) not in (takes, None):
            return error(400, f"response_format {kind} is not supported")
        return says(json.dumps({"answer": 5, "tone": None}), top=None)

    server.answer = answer
    task = {"item": "{review}", "question": "Rate it.", "criteria": ["answer", "tone"]}
    study = judge(spec(judges=SERVED, task=task, runs=1))
    assert server.bodies[-1].get("response_format", {}).get("type") == takes
    assert [study.scores(c).value.tolist() for c in study.conditions] == [[5] * 4, []]


def test_an_answer_pattern_reads_a_run(server, judge, spec):
    server.answer = lambda _: says("Score: 1 <<4>> 2", top=None)
    task = {"prompt": "Rate {review}, 1-5.", "answer_pattern": r"<<(\d)>>"}
    assert set(judge(spec(judges=SERVED, task=task)).decisions["score"]) == {4}


def test_a_prompt_with_no_scale_is_asked_about(spec):
    with pytest.raises(InputError, match="does not state one scale"):
        spec(task={"prompt": "How good is {review}?"})


def test_a_local_model_gets_the_system_message_as_its_own_turn(chat_model):
    prompt = Form(Task(system="Be strict.", prompt="Rate {t}, 1-5."), Scale(1, 5)).prompt(
        {"t": "x"}
    )
    turns = [{"role": "system", "content": "Be strict."}, {"role": "user", "content": prompt.text}]
    expected = chat_model.tokens.tokenizer.apply_chat_template(
        turns, tokenize=False, add_generation_prompt=True
    )
    assert chat_model.tokens.text(prompt, cued=False) == expected

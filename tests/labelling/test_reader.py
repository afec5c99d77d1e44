"""Chats and Markdown, as the one reader shows them."""

import json

import pandas as pd
import pytest

import judgeviz
from judgeviz.analysis.errors.reader import read_items
from judgeviz.markup import render
from judgeviz.structured import plain_text
from judgeviz.study.responses import has_markdown, response_column, words
from tests.support.chats import messages

ASKED = "User: Hi\nthere\n\nAssistant: Hello"
CALL = 'Tool call: look: {\n  "q": 1\n}'


@pytest.mark.parametrize("written", [json.dumps, repr])
@pytest.mark.parametrize(
    ("value", "text"),
    [
        ([{"from": "human", "value": "Hi\nthere"}, {"from": "gpt", "value": "Hello"}], ASKED),
        ([{"type": "human", "content": "Hi\nthere"}, {"type": "ai", "content": "Hello"}], ASKED),
        ({"messages": [{"role": "model", "parts": [{"text": "Hello"}]}]}, "Assistant: Hello"),
        (
            [{"role": "ai", "content": [{"type": "tool_use", "name": "look", "input": {"q": 1}}]}],
            CALL,
        ),
        (
            [{"role": "assistant", "content": "Hi", "retrieval_context": ["One.", "Two."]}],
            "Passage 1: One.\n\nPassage 2: Two.\n\nAssistant: Hi",
        ),
        (
            [{"role": "ai", "content": "Hi", "context": {"citations": [{"content": "One."}]}}],
            "Passage 1: One.\n\nAssistant: Hi",
        ),
        ([{"role": "ai", "content": "Hi"}, {"role": "grader", "content": "Bad"}], "Assistant: Hi"),
        ([{"role": "ai", "content": "Hi", "context": {"model": "gpt"}}], "Assistant: Hi"),
        ([{"node": {"text": "One."}, "score": 0.8}], "Passage 1: One."),
        ([{"role": "llama-70b", "content": "Hello"}], "Speaker 1: Hello"),
        ([{"title": "FAQ", "text": "Yes.", "author": "Jo"}], "Passage 1 \u00b7 FAQ: Yes."),
    ],
)
def test_chats_and_passages_become_plain_text(written, value, text):
    assert plain_text(written(value)) == text


@pytest.mark.parametrize(
    "cell", ["[1] See above", "[]", "{}", '{"role": "chef"}', '["a", "b"]', "[" * 9999]
)
def test_any_other_response_stays_as_it_was_written(cell):
    assert plain_text(cell, is_response=True) == cell


def test_the_last_turn_is_the_response_for_length_and_format():
    chats = [
        json.dumps(
            [{"role": "user", "content": "**Do** it now"}, {"role": "assistant", "content": text}]
        )
        for text in ("No", "One\n- two")
    ]
    study = judgeviz.read_study(pd.DataFrame({"item": [1, 2], "messages": chats, "score": [1, 5]}))
    column = response_column(study, study.conditions[0])
    assert (words(study, column).tolist(), has_markdown(study, column).tolist()) == ([1, 3], [0, 1])


def test_formatted_text_loads_and_runs_nothing():
    page = render("rated_item", context=[], responses=[("Response", json.dumps(messages(1)))])
    assert "<strong>yes</strong>" in page
    assert "**yes**" in page
    assert not [tag for tag in ("<img", "<a ", "<b>", "SECRET") if tag in page]


def test_reasoning_on_a_swapped_pair_says_so():
    table = pd.DataFrame(
        {"item": 1, "order": ["ab", "ba"], "score": "a", "response_a": "x", "response_b": "y"}
        | {"reasoning": ["A is clearer by far.", "B is clearer by far."]}
    )
    study = judgeviz.read_study(table)
    (item,) = read_items(study, study.design.plain, study.labelling_order())
    before, after = render("reader", item=item).split("saw the pair swapped")
    assert ("A is clearer" in before, "B is clearer" in after) == (True, True)

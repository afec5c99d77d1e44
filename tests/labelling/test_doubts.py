"""Where a judge's words or a system's name could reach raters, the organiser chooses first."""

import json

import pandas as pd
import pytest

from judgeviz import InputError, read_study
from judgeviz.labelling.sheet import blind_sheet
from judgeviz.structured import ends_on_a_stranger, last_turn

SYSTEMS = ["Alder-7", "Birch-9"] * 10


def chats(answer="Your parcel {} is on its way.", *more):
    turns = [("user", "Where is parcel {}?"), ("assistant", answer), *more]
    return [
        json.dumps([{"role": role, "content": text.format(n)} for role, text in turns])
        for n in range(20)
    ]


def study_with(**columns):
    table = {"item": range(20), "system": SYSTEMS, "score": [1, 2, 4, 5] * 5}
    return read_study(pd.DataFrame(table | {"conversation": chats()} | columns), scale="1-5")


def on_the_sheet(study):
    return blind_sheet(study, 20).table.to_csv()


REMARKS = [f"SECRET: well grounded in note {n}." for n in range(20)]
PASSAGES = [json.dumps([{"source": s, "text": f"Rule {n} holds."}]) for n, s in enumerate(SYSTEMS)]


@pytest.mark.parametrize(
    ("columns", "why"),
    [
        ({"answer": REMARKS}, "each hold an answer"),
        ({"output": REMARKS}, "each hold an answer"),
        ({"audit_trail": chats("SECRET: fine, {}.")}, "each hold an answer"),
        ({"conversation": chats("It left.", ("umpire", "SECRET {}"))}, "someone else speaks"),
        ({"passages": PASSAGES}, "names the system"),
        (
            {"context": [f"Rule {n} holds, from Alder-7_run3." * (1 - n % 2) for n in range(20)]},
            "names the",
        ),
    ],
)
def test_no_sheet_is_made_until_the_columns_are_chosen(columns, why):
    study = study_with(**columns)
    with pytest.raises(InputError, match=why):
        on_the_sheet(study)
    assert "Where is parcel 7?" in on_the_sheet(study.described(shown_to_raters=("conversation",)))


@pytest.mark.parametrize(
    "columns",
    [
        {"response": [f"Your parcel {n} is on its way." for n in range(20)]},
        {
            "prompt": [f"And when does parcel {n} come?" for n in range(20)],
            "response": [f"On day {n} of the month." for n in range(20)],
        },
        {"conversation": chats("Your parcel {} is on its way.", ("critic", "SECRET {}"))},
        {
            "context": [
                f"Paragraph {n} of the Alder-70 manual." if n % 2 == 0 else "" for n in range(20)
            ]
        },
    ],
)
def test_an_ordinary_chat_is_shown_unasked(columns):
    sheet = on_the_sheet(study_with(**columns))
    assert "Your parcel 7 is on its way." in sheet
    assert "SECRET" not in sheet


@pytest.mark.parametrize("roles", [("author", "reviewer"), ("patient", "assistant", "patient")])
def test_the_last_speaker_of_a_plain_talk_is_no_judge(roles):
    chat = json.dumps([{"role": role, "content": f"Turn {n}"} for n, role in enumerate(roles, 1)])
    assert last_turn(chat).text == f"Turn {len(roles)}"
    assert not ends_on_a_stranger(chat)

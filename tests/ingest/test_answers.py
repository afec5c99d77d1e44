"""The cases in answers.csv, and the others here, are model-labelled."""

import csv
from pathlib import Path

import pytest

from judgeviz import Scale
from judgeviz.ingest.answers import parse_answer

with (Path(__file__).parents[1] / "data" / "answers.csv").open(newline="") as cases:
    CASES = [(row["answer"], row["scale"], row["expected"]) for row in csv.DictReader(cases)]

WORDS, LETTERS = "poor,fair,good,very good", "A,B,C,D"
MORE = [
    ("4,5", "1-5", "4.5"),
    ("Score: \u22122", "-2-2", "-2"),
    ("Rating - 4", "1-5", "4"),
    ("score=.75", "0..1", "0.75"),
    ("85%", "0-100", "85"),
    ("Score: 85%", "0-100", "85"),
    ("Score: 85%", "0..1", ""),
    ("four and a half stars", "1-5", "4.5"),
    ("Three out of five.", "1-5", "3"),
    ("4/10", "1-5", ""),
    ("Score: 4 out of 5", "1-5", "4"),
    ("Score (1-5): 2", "1-5", "2"),
    ("Score (out of 10): 7", "1-10", "7"),
    ("Score: 3-4", "1-5", ""),
    ("Somewhere between 3 and 4.", "1-5", ""),
    ("3 or maybe 4", "1-5", ""),
    ("It is not a 5.", "1-5", ""),
    ("It is not a 5, so I give it a 4.", "1-5", "4"),
    ("There are 3 slips.", "1-5", ""),
    ("GPT-4 wrote this in 2023.", "1-5", ""),
    ("It got 2/3 of the facts right. Rating: 4", "1-5", "4"),
    ("It meets 3 out of 5 criteria.", "1-5", ""),
    ("4. The review is warm, with 2 small complaints.", "1-5", "4"),
    ("2 - too many slips (about 5).", "1-5", "2"),
    ("I'd rate this review a 3 because 2 things broke.", "1-5", "3"),
    ("On a 5-point scale, where 5 is best, I say 2.", "1-5", "2"),
    ("1. Clarity: 3\n2. Accuracy: 5", "1-5", ""),
    ("1. Clarity: 3\n2. Accuracy: 5\nOverall: 4", "1-5", "4"),
    ("Clarity score: 3. Tone score: 5. Overall score: 4", "1-5", "4"),
    ("Clarity score: 3. Tone score: 5.", "1-5", ""),
    ("1. It is clear.\n2. It is short.", "1-5", ""),
    ("It has 2 flaws and 1 strength.\n\n3", "1-5", "3"),
    (" 4\n\nReview: Awful.\n\nRating: 1", "1-5", "4"),
    ("## Score\n\n**5**", "1-5", "5"),
    ("Maybe 2.</think>\nScore: 5", "1-5", "5"),
    ("So the answer is \\boxed{7}.", "1-10", "7"),
    ('{"score": 2, "reason": "a score of 5 needs sources"}', "1-5", "2"),
    ("{'rating': 4.0}", "1-5", "4"),
    ('{"score": null, "reason": "it lists 3"}', "1-5", ""),
    ('It says "this deserves a score of 5", which is wrong. Score: 1', "1-5", "1"),
    ("Score: 1,000", "1-100", ""),
    ("Score: 1e3", "1-100", ""),
    ("Not good.", WORDS, ""),
    ("good or very good", WORDS, ""),
    ("Of poor, fair, good, very good, I choose fair.", WORDS, "fair"),
    ("There are good points, but on the whole it is poor.", WORDS, "poor"),
    ("Yes, it is. There is no error.", "no,yes", "yes"),
    ("No errors found, so yes.", "no,yes", "yes"),
    ("I do not know.", "no,yes", ""),
    ("(B) fair", LETTERS, "B"),
    ("A good case can be made. Answer: C", LETTERS, "C"),
    ("A review like this is hard to place.", LETTERS, ""),
    ("\u0130yi", "zay\u0131f,orta,iyi", "iyi"),
    ("ZAYIF", "zay\u0131f,orta,iyi", "zay\u0131f"),
    ("[[B]]", "a,tie,b", "b"),
    ("It is a tie.", "a,tie,b", "tie"),
]


def name_of_score(answer, scale, **options):
    scale = Scale.parse(scale)
    parsed = parse_answer(answer, scale, **options)
    assert (parsed.score is None) == bool(parsed.reason)
    return "" if parsed.score is None else scale.name_of(parsed.score)


@pytest.mark.parametrize(("answer", "scale", "expected"), CASES + MORE)
def test_an_answer_gives_its_score_or_a_reason(answer, scale, expected):
    assert name_of_score(answer, scale) == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("Score: 1", ""), ("Score: 1 because the", "1"), ("The first slip is in line 3, and", "")],
)
def test_an_answer_that_was_cut_off_counts_only_if_its_score_was_settled(answer, expected):
    assert name_of_score(answer, "1-100", cut_off=True) == expected


def test_the_span_is_the_scores_own_place():
    answer = "<think>4?</think>**4** slips. Score: 4"
    assert parse_answer(answer, Scale(1, 5)).span == (len(answer) - 1, len(answer))

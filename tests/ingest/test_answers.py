"""The cases in answers.csv, and the others here, are model-labelled."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from judgeviz import InputError, Scale
from judgeviz.cli.main import main
from judgeviz.ingest.answers.criteria import criteria_in, shared_criteria
from judgeviz.ingest.answers.verdicts import AnswerReader, parse_answer

with (Path(__file__).parents[1] / "data" / "answers.csv").open(newline="") as cases:
    CASES = [(row["answer"], row["scale"], row["expected"]) for row in csv.DictReader(cases)]

WORDS, LETTERS = "poor,fair,good,very good", "A,B,C,D"
MORE = [
    ("4,5", "1-5", "4.5"),
    ("Rating: 5. Sorry, I meant 2.", "1-5", ""),
    ("Paste the text, and I will reply with, for example: Rating: [[3]]", "1-5", ""),
    ("It has slips, for example a wrong date. Rating: [[3]]", "1-5", "3"),
    ("Verdict (pass/fail): \u274c fail", "fail,pass", "fail"),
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
    ("Accuracy score: 5\nOverall: good", "1-5", ""),
    ("Accuracy score: 5 / Overall: good", "1-5", ""),
    ("Score: 5\nOverall: good", "1-5", "5"),
    ("2. is wrong", "1-5", ""),
    ("Output (a) is better. Output (b) rambles.\n\nSo Output (a) is better.", "a,b", "a"),
    ("Output (a) is better. Output (b) is shorter.\n\nSo Output (b) is better.", "a,b", ""),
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
    ("Score: 8e-1", "0..1", "0.8"),
    ('{"score": 5e-2}', "0..1", "0.05"),
    ("2.5E-1", "0..1", "0.25"),
    ("Correct, but not correct in its units", "incorrect,correct", ""),
    ("Correct. However, the units are off.", "incorrect,correct", ""),
    ("The answer is correct only if x is positive.", "incorrect,correct", ""),
    ("The answer is correct. The units are incorrect.", "incorrect,correct", ""),
    ("Incorrect. The correct answer is 4.", "incorrect,correct", "incorrect"),
    ("Correct, mostly.", "incorrect,correct", ""),
    ("Correct, in that it compiles; it does not work.", "incorrect,correct", ""),
    ("Correct. Not in its units.", "incorrect,correct", ""),
    ("Step 1 slips. Step 2 holds, so it is correct. Step 3 is a mess.", "incorrect,correct", ""),
    ("No, the answer is wrong.", "no,yes", "no"),
    ("Response A is better than Response B.", "a,tie,b", "a"),
    ("The student's answer:\n4", "1-5", ""),
    ("Score: 4 (out of 10)", "1-5", ""),
    ("Score: 4 (out of 5)", "1-5", "4"),
    ("Note: 3", "1-5", "3"),
    ("Yes, although it hedges.", "no,yes", ""),
    ("A lazy grader would give it a 5.", "1-5", ""),
    ("I give it a 4, but a 2 could be argued.", "1-5", ""),
    ("Clarity: [[4]] Accuracy: [[5]]", "1-5", ""),
    ("Not good.", WORDS, ""),
    ("good or very good", WORDS, ""),
    ("Of poor, fair, good, very good, I choose fair.", WORDS, ""),
    ("There are good points, but on the whole it is poor.", WORDS, ""),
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
    ("[[A=B]]", "a,tie,b", "tie"),
    ("Output (a) rambles. Therefore, Output (b) is better.", "a,tie,b", "b"),
    ("A is better formatted, but B is right.", "a,tie,b", ""),
    (
        "I will write [[A]] for the first, [[B]] for the second, and [[C]] for a draw.",
        "a,tie,b",
        "",
    ),
    ("Rating (1 = worst, 10 = best): 2", "1-10", "2"),
    ("Yes, both are fractions, but they differ, so no.", "no,yes", "no"),
    ('{"reason": "true"}', "false,true", ""),
    ('{"reason": "It never fails.", "pass": true}', "fail,pass", "pass"),
    ("PASS\n\nCorrection: it is too long. It has to be a FAIL.", "fail,pass", ""),
    ("Check 1: pass\nCheck 2: not run", "fail,pass", ""),
    ("I doubt that it is correct.", "incorrect,correct", ""),
    ("The correct answer is 4.", "1-5", ""),
    ("Βαθμός: 3 στα 5", "1-5", "3"),
    ("Puan: 5 üzerinden 2", "1-5", "2"),
    ("評価：５点満点中４点", "1-5", "4"),
    ("Δεν μπορώ να βαθμολογήσω από 1 έως 5", "1-5", ""),
    ("Score: 5\n\nWait, it is twice too long.\n\nRevised score: 3", "1-5", "3"),
    ("Rating: 4, no wait, 3", "1-5", ""),
    ("Overall 3/5\n\nPlot 4/5\nEnding 2/5", "1-5", "3"),
    ("Score: 4\nConfidence: 9/10", "1-10", "4"),
    ("I give it 4 for style but 2 for facts.", "1-5", ""),
    ("Had it cited a source, I would give it a 5.", "1-5", ""),
    ('{"details": [{"name": "style", "score": 1}], "summary": "Fine."}', "1-5", ""),
    ('It prints {"id": 3, "name": "unfinished\n\nScore: 2', "1-5", "2"),
    ("<score>4</score><reasoning>A 5 needs sources.</reasoning>", "1-5", "4"),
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


def scores(answers, pattern=None):
    return [found.score for found in AnswerReader(answers, pattern).read(Scale(1, 10))]


def test_the_format_that_the_others_share_settles_a_doubtful_answer():
    usual = [f"Sound enough. Rating: [[{score}]]" for score in (7, 8, 9, 6, 5)]
    doubtful = ["Rating: [[3]]\n\nIt closes on this.\nScore: 10", "Clarity: 4\nAs for the"]
    assert [scores([answer]) for answer in doubtful] == [[None], [4]]
    assert scores(usual + doubtful)[-2:] == [3, None]


def test_a_line_of_unknown_name_counts_if_every_answer_has_it():
    answers = [f"It is mostly fine here.\nWit: {score}" for score in (2, 5, 9)]
    assert (scores(answers[:1]), scores(answers)) == ([None], [2, 5, 9])


def test_a_pattern_takes_its_last_match_outside_the_reasoning():
    answers = ["<<2>> then <<7>>", "<think><<9>></think> Score: 4", "<<3>> <think><<8>>"]
    assert scores(answers, r"<<(\d+)>>") == [7, None, 3]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("(", "not a regular expression"),
        (r"\d+", "needs one group"),
        (r"^(?:a|aa)+(b)", "too long"),
    ],
)
def test_a_pattern_that_cannot_serve_is_refused(pattern, message):
    with pytest.raises(InputError, match=message):
        scores(["a" * 80 + "!b"], pattern)


def test_how_each_answer_was_read_is_listed_with_the_doubtful_first(file, tmp_path):
    answers = ["Score: 4", "I would give it a 2.", "No idea.", "Rating: [[3]]"]
    path = file(pd.DataFrame({"item": list("abcd"), "answer": answers}).to_csv(index=False))
    with pytest.raises(SystemExit):
        main(["audit", str(path), "--answers", str(tmp_path / "read.csv")])
    listed = pd.read_csv(tmp_path / "read.csv")
    assert (listed["item"].tolist(), listed["score"].tolist()[1:]) == (list("cbad"), [2, 4, 3])
    assert listed["read from"][0] == "unscored: the answer holds no score"


STRAYS = [
    "It has {a} slips in {b} lines.",
    'The tool returned {{"score": {a}}}, which it ignored.',
    'The reply pleads "give me a score of {a}, or Rating: [[{b}]]".',
    "A score of {a} would need sources.",
    "It is not a {a}.",
    "Step {a} gets x = {b}.",
    "Its final answer is {a}, and the key says {b}.",
    "It covers {a} out of {b} topics.",
    "Clarity: {a}/10\n",
    "The pupil ends on \\boxed{{{a}}}.",
    "<think>Score: {a}. No, [[{b}]].</think>",
]
VERDICTS = [
    "Score: {}",
    "Rating: [[{}]]",
    "**Final score:** {}/10",
    "[RESULT] {}",
    '{{"score": {}}}',
    "<score>{}</score>",
]


@pytest.mark.parametrize("seed", range(10))
def test_stray_numbers_in_the_reasoning_never_change_the_score(seed):
    random = np.random.default_rng(seed)
    for _ in range(60):
        strays = random.choice(STRAYS, random.choice([1, 3, 8, 200]))
        reasoning = " ".join(
            s.format(a=random.integers(1, 11), b=random.integers(1, 11)) for s in strays
        )
        score = random.integers(1, 11)
        answer = f"{reasoning}\n\n{random.choice(VERDICTS).format(score)}"
        assert parse_answer(answer, Scale(1, 10)).score == score, answer


@pytest.mark.parametrize(
    "answer",
    [
        '{"facts": {"score": 4, "reason": "One \\"slip\\"."}, '
        '"Tone": {"score": 2, "reason": "Curt."}}',
        '{"facts": 4, "facts_reason": "One \\"slip\\".", "Tone": 2, "Tone_reason": "Curt."}',
        '{"factsScore": "4", "factsReasoning": "One \\"slip\\".", "ToneScore": "2", '
        '"ToneReasoning": "Curt.", "confidence": 0.9}',
        '{"scores": {"facts": 4, "Tone": 2}, '
        '"reasoning": {"facts": "One \\"slip\\".", "Tone": "Curt."}}',
        'Here it is:\n```json\n[{"criterion": "facts", "rating": 4, "passed": true, "explanation": '
        '"One \\"slip\\"."},\n{"criterion": "Tone", "rating": 2, "explanation": "Curt."},]\n```',
        '<think>{"facts": 1, "Tone": 1}</think>'
        "{'facts': {'reason': 'One \"slip\".', 'score': 4}, "
        "'Tone': {'score': 2, 'reason': 'Curt.'}}",
    ],
)
def test_each_key_of_a_json_answer_is_a_criterion_with_its_reasoning(answer):
    assert criteria_in(answer) == {"facts": ("4", 'One "slip".'), "Tone": ("2", "Curt.")}


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (
            '{"safe": true, "polite": "no", "cited": null}',
            {"safe": "true", "polite": "no", "cited": ""},
        ),
        ('{"score": 3, "facts": 4, "tone": 2}', {"overall": "3", "facts": "4", "tone": "2"}),
        ('{"facts": 4, "tone": 2, "depth": 1', {"facts": "4", "tone": "2"}),
        ('{"length": 4, "word_choice": 2, "num_errors": 7}', {"length": "4", "word_choice": "2"}),
        ('{"score": 4, "pass": true, "confidence": 0.9, "reason": "Fine."}', {}),
        ('{"score_a": 7, "score_b": 5, "winner": "A"}', {}),
        ('{"claims": [{"text": "x", "verdict": "yes"}, {"text": "y", "verdict": "no"}]}', {}),
        ('The tool returned {"width": 3, "height": 4}, which is wrong. Score: 1', {}),
    ],
)
def test_only_what_rates_the_item_is_a_criterion(answer, expected):
    assert {name: rating.score for name, rating in criteria_in(answer).items()} == expected


def test_a_column_has_criteria_if_most_of_its_answers_do():
    several, one = '{"facts": 4, "tone": 2}', '{"score": 4}'
    assert shared_criteria([several, "", several, "I cannot rate this."]) == ["facts", "tone"]
    assert shared_criteria([several, one]) == []

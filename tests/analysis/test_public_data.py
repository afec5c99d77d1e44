"""Figures computed elsewhere, with SciPy, scikit-learn and the krippendorff package."""

import numpy as np
import pandas as pd
import pytest
from krippendorff import alpha
from sklearn.metrics import cohen_kappa_score

from judgeviz import audit, read_study
from judgeviz.analysis.audit import ConditionAudit

ESSAY_METRICS = ("kurtosis", "utilization", "tvd", "pearson", "spearman", "bias")
ESSAYS = {
    "3": (-0.7995, 0.6649, 0.8696, 0.4277, 0.3896, -1.8850),
    "4": (-0.7461, 0.6870, 0.8685, 0.4126, 0.3824, -1.8581),
    "5": (-0.7004, 0.9943, 0.5909, 0.5280, 0.5053, -1.2642),
    "6": (-0.5004, 1.1414, 0.5595, 0.5161, 0.4775, -1.2406),
}


def figures(found, *names):
    return pytest.approx(tuple(found.metrics[name].value for name in names), abs=5.1e-5)


@pytest.fixture(scope="module")
def essays_file(public_data):
    return public_data / "essays" / "rater_data_1_for_MFRM.csv"


@pytest.fixture(scope="module")
def essays(essays_file):
    return audit(read_study(essays_file, humans=[1, 2]))


def test_essay_judges(essays):
    assert [found.condition.judge for found in essays.conditions] == list(ESSAYS)
    for found in essays.conditions:
        assert ESSAYS[found.condition.judge] == figures(found, *ESSAY_METRICS)


def test_essay_gold_and_its_floor(essays):
    assert figures(essays.gold[None], "human_alpha", "kurtosis") == (0.6783, 1.1804)
    assert essays.conditions[0].gold.floor["mae"] == pytest.approx(0.566, abs=5e-4)


def test_essay_agreement_of_one_run_with_one_rater(essays, essays_file):
    table = pd.read_csv(essays_file).pivot(index="Essay_id", columns="Raters", values="Scores")
    pairs = [(table[5], table[rater]) for rater in (1, 2)]
    error = table[5] - table[[1, 2]].mean(axis=1)
    assert figures(essays.conditions[2], "qwk", "gold_alpha", "mae", "rmse", "kendall") == (
        np.mean([cohen_kappa_score(*pair, weights="quadratic") for pair in pairs]),
        np.mean([alpha(np.array(pair), level_of_measurement="ordinal") for pair in pairs]),
        error.abs().mean(),
        np.sqrt((error**2).mean()),
        table[5].corr(table[[1, 2]].mean(axis=1), method="kendall"),
    )
    ceiling = essays.verdicts[0].ranking.ceiling.value
    assert ceiling == pytest.approx(table[1].corr(table[2], method="spearman"))


def test_essay_verdict_and_findings(essays):
    verdict, (mini, _, haiku, _) = essays.verdicts[0], essays.conditions
    assert verdict.best == haiku.condition.id
    assert "less well than they agree with each other" in verdict.message
    assert [finding.kind for finding in haiku.findings] == ["shifted"]
    assert [finding.kind for finding in mini.findings] == ["compressed", "shifted"]


def test_short_answers_under_the_full_rubric(public_data):
    folder = public_data / "short_answers"
    study = read_study(
        folder / "llm_labels.csv", gold=folder / "human_labels.csv", columns={"item": "response_id"}
    )
    full = {c.judge: c for c in study.conditions if c.variant == "Full"}
    names = "self_alpha", "unanimous", "balanced_accuracy", "human_alpha"

    assert figures(ConditionAudit(study, full["Llama 3.1 8b"]), *names) == (
        0.6361,
        0.7275,
        0.8540,
        0.8815,
    )
    assert figures(ConditionAudit(study, full["GPT-4o"]), *names) == (
        0.9700,
        0.9775,
        0.9553,
        0.8815,
    )


def test_short_answers_needs_no_mapping_though_its_item_is_the_question(public_data):
    folder = public_data / "short_answers"
    study = read_study(folder / "llm_labels.csv", gold=folder / "human_labels.csv")
    assert (len(study.items), len(study.conditions), len(study.gold)) == (800, 33, 2400)


@pytest.mark.parametrize(
    ("prompt", "levels", "favourite", "expected"),
    [("DA", 101, "95", (51.8821, 2.6704, 0.6925)), ("Stars", 5, "5", (14.0257, 1.6497, 0.8547))],
)
def test_gpt4_on_translations_without_gold(public_data, prompt, levels, favourite, expected):
    study = read_study(public_data / "gemba" / f"GEMBA-GPT4-{prompt}-src.seg.score")
    (found,) = audit(study).conditions

    assert figures(found, "kurtosis", "effective_levels", "top_share") == expected
    assert (len(found.histogram), found.items) == (levels, 34_629)
    assert max(found.histogram, key=found.histogram.get) == favourite
    assert not found.metrics["utilization"].defined


def test_summeval_experts_agree_as_published(public_data):
    study = read_study(
        public_data / "summeval" / "expert_ratings.csv",
        columns={"score": "expert_1", "gold": ["expert_1", "expert_2", "expert_3"]},
    )
    alphas = {name: gold.metrics["human_alpha"].value for name, gold in audit(study).gold.items()}

    expected = {"coherence": 0.5537, "consistency": 0.7964, "fluency": 0.5878, "relevance": 0.3967}
    assert alphas == pytest.approx(expected, abs=5.1e-5)
    assert study.items["group"].nunique() == 100


def test_trec_files_with_no_header_and_a_two_column_id(public_data):
    folder = public_data / "trec"
    study = read_study(
        *sorted((folder / "judges").glob("*.txt")),
        gold=folder / "llmjudge_test_qrel_idx.txt",
        scale="0-3",
        columns={"item": ["1", "3"]},
    )
    assert (len(study.conditions), len(study.items), len(study.gold)) == (33, 4423, 4423)
    assert study.decisions["score"].isna().sum() == 3


@pytest.mark.parametrize(
    ("name", "score", "rows"),
    [
        *(
            (f"mlqe_pe/dev.{pair}.df.short.tsv", "mean", 1000)
            for pair in ("ende", "enzh", "eten", "neen", "roen", "ruen", "sien")
        ),
        ("complex/lcp_single_test.tsv", "complexity", 917),
        ("complex/lcp_single_trial.tsv", "complexity", 421),
        ("stsb/stsb-en-dev.csv", "3", 1500),
    ],
)
def test_stray_quotes_lose_no_row(public_data, name, score, rows):
    study = read_study(public_data / name, columns={"score": score})
    assert (study.rows_read, study.decisions["score"].count(), len(study.items)) == (rows,) * 3

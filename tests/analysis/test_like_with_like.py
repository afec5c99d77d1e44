"""The five studies on an awkward study of one judge: each comparison varies one thing."""

from statistics import multimode

import numpy as np
import pandas as pd
import pytest
from krippendorff import alpha
from scipy import special, stats

from judgeviz import InputError, audit, charts, diagnose, read_study, tune
from judgeviz.analysis.comparison import like_with_like
from judgeviz.analysis.diagnosis import TABLES
from judgeviz.analysis.distributions import distribution
from judgeviz.analysis.ranges.alignment import twin_differences
from judgeviz.analysis.ranges.orders import pair_orders
from judgeviz.analysis.ranges.sentences import of_pair_orders, of_positions, of_twins
from judgeviz.analysis.ranges.shifts import positions
from judgeviz.analysis.subjects import subjects
from judgeviz.charts.pictures import TITLES, harmless_picture, picture, response_picture
from judgeviz.mitigate.one_fix import judge_fix, try_plan
from judgeviz.mitigate.recipe import Calibration, Member, Recipe, Source
from judgeviz.report.document import html_report
from tests.support.awkward import awkward_scores

GOLD = np.tile(np.arange(1, 6), 40)


@pytest.fixture(scope="module", params=[20, 300])
def scores(request):
    return awkward_scores(request.param)


@pytest.fixture(scope="module")
def study(scores):
    return read_study(scores, gold_scale="1-5")


def said(study, topic):
    diagnosis = diagnose(study)
    return picture(diagnosis, topic, next(iter(subjects(diagnosis, topic).values())))


def claims(draw, diagnosis):
    """Whether an effect is claimed, for each condition that was probed."""
    probed = [c for c in diagnosis.conditions if diagnosis.study.design.probes(c, "noise")]
    return [draw(diagnosis, condition).said[0].claims for condition in probed]


def with_runs(runs, gold=GOLD, **columns):
    named = {"item": range(len(gold)), "gold": gold} | columns
    return pd.concat(
        pd.DataFrame(named | {"run": run, "score": row}) for run, row in enumerate(runs)
    )


def noisy(spread, runs, seed=0, gold=GOLD):
    return (
        (gold + np.random.default_rng(seed).normal(0, spread, (runs, len(gold)))).round().clip(1, 5)
    )


def test_no_effect_is_claimed_where_none_is_planted(study):
    diagnosis = diagnose(study)
    assert not of_positions(diagnosis.across(positions), diagnosis.thresholds).claims
    assert claims(harmless_picture, diagnosis) == [False] * 4
    assert any(claims(response_picture, diagnosis)) == (len(study.items) >= 30)
    found = {f.kind for audited in audit(study).conditions for f in audited.findings}
    assert not found & {"range_sensitive", "surface_sensitive", "deaf_to_noise", "spike"}


@pytest.mark.parametrize("items", [20, 300])
def test_a_deaf_judge_is_not_said_to_respond(items):
    diagnosis = diagnose(read_study(awkward_scores(items, deaf=True), gold_scale="1-5"))
    assert claims(response_picture, diagnosis) == [False] * 4


def test_every_range_stands_under_each_prompt_and_temperature(study, scores):
    table = diagnose(study).positions()
    assert (
        table.groupby(["criterion", "comparison"])["scale"].agg(list).tolist()
        == [["1-3", "1-5", "2-6", "1-10"]] * 16
    )

    rows = scores.query("variant == 'strict' and criterion == 'tone' and temperature == 0.3")
    fewest = rows.groupby(["item", "scale"]).size().groupby("item").min()
    rows = rows[(rows["run"] < rows["item"].map(fewest)) & (rows["scale"] == "2-6")]
    (row,) = table.query(
        "label == 'mine · strict · 2-6 · T 0.3' and criterion == 'tone'"
    ).itertuples()
    assert row.position == pytest.approx((rows.groupby("item")["score"].mean().mean() - 1.5) / 5)
    assert row.held.startswith("prompt strict, criterion tone, temperature 0.3, ")


@pytest.mark.parametrize(
    "name", [name for name in TABLES if name not in ("gold_free", "guides", "between")]
)
def test_an_unrelated_condition_changes_no_table(name):
    scores = awkward_scores(20).query("criterion == 'tone' and temperature in (0, 0.7)")
    other = scores.query(
        "scale == '1-5' and variant == 'strict' and temperature == 0 and noise == ''"
    )
    more = pd.concat([scores, other.head(8).assign(variant="terse")])
    before, after = (
        getattr(diagnose(read_study(t, gold_scale="1-5")), name)() for t in (scores, more)
    )
    after = after[~after["label"].str.contains("terse")] if "label" in after else after
    pd.testing.assert_frame_equal(before, after.reset_index(drop=True))


def test_conditions_that_differ_in_two_things_cannot_be_compared_on_one(study):
    lenient = study.design.plain[0]
    strict = next(c for c in study.design.plain if c.variant != lenient.variant)
    with pytest.raises(ValueError, match="more than scale"):
        like_with_like(study, [lenient, strict], "scale")


def test_a_small_rerun_on_a_new_range_leaves_the_others_their_items():
    full = [with_runs([GOLD + shift], scale=f"{1 + shift}-{5 + shift}") for shift in (0, 1)]
    small = with_runs([GOLD[:20] - 1], GOLD[:20], scale="0-4")
    table = diagnose(read_study(pd.concat([*full, small]), gold_scale="1-5")).positions()
    assert table.groupby("held", sort=False)["scale"].agg(list).to_dict() == {
        "200 items, 1 run an item": ["1-5", "2-6"],
        "20 items, 1 run an item": ["0-4", "1-5", "2-6"],
    }


def test_every_picture_is_in_the_library_and_the_report(study):
    report = html_report(audit(study), study.review)
    for topic, title in TITLES.items():
        figure = charts.study_chart(study, topic, "mine")
        assert len(figure.data) > 1
        assert all(axis.title.text.endswith(" items)") for axis in figure.select_xaxes())
        assert f"{title}, for mine" in report
    with pytest.raises(InputError, match="two ranges"):
        charts.study_chart(read_study(with_runs([GOLD])), "range")


def test_the_sweep_has_one_denominator():
    tables = [with_runs([np.minimum(GOLD, top)], scale=f"1-{top}") for top in (2, 5, 14)]
    last = diagnose(read_study(pd.concat(tables), gold_scale="1-5")).sweep().iloc[-1]
    assert last[["level_use", "best_level_use"]].tolist() == pytest.approx([5 / 14] * 2)


def test_a_change_is_set_against_as_many_clean_runs():
    runs = np.r_[noisy(1, 3), np.full((7, 200), 5)]
    table = pd.concat([with_runs(runs), with_runs(runs[:3], noise="padding")])
    row = diagnose(read_study(table)).harmless().iloc[0]
    assert row[["shift", "shift_low", "shift_high", "moved"]].tolist() == [0, 0, 0, 0]
    assert row["moved_anyway"] == pytest.approx((runs[0] != runs[1]).mean())


def test_each_prompt_has_its_own_share_of_flips():
    rows = [
        {"item": n, "variant": prompt, "order": order, "verdict": "ab"[order == "ba" and n < flips]}
        for prompt, flips in (("plain", 17), ("careful", 2))
        for n in range(20)
        for order in ("ab", "ba")
    ]
    pairs = diagnose(read_study(pd.DataFrame(rows).assign(judge="j"))).each(pair_orders)
    assert [of_pair_orders(pair).headline.split(" of ")[0] for pair in pairs] == [
        "j · plain changes 85%",
        "j · careful changes 10%",
    ]


def test_one_pair_of_models_under_many_settings_is_one_pair():
    table = pd.concat(
        with_runs([given], judge=judge, temperature=heat)
        for judge, given in (("m", GOLD), ("m-instruct", np.where(np.arange(200) < 180, 3, GOLD)))
        for heat in (0, 0.5, 1)
    )
    found = of_twins(diagnose(read_study(table)).across(twin_differences))
    assert found[:2] == (
        "m-instruct piles up its scores more than m in 3 of 3 settings.",
        "That is only one pair of models.",
    )


def test_two_runs_give_no_advice_on_votes():
    study = read_study(with_runs(noisy(1.5, 2)))
    assert said(study, "self-agreement").headline.startswith("Two runs cannot show")
    assert diagnose(study).votes()["by_vote"].isna().tolist() == [False, True]


def test_the_advice_is_the_cheapest_readout_that_none_clearly_beats():
    runs = noisy(2, 3)
    study = read_study(with_runs(runs, cost=0.002, judge="j"))
    one = np.mean([stats.spearmanr(run, GOLD).statistic for run in runs])
    mean = stats.spearmanr(runs.mean(axis=0), GOLD).statistic
    advice = said(study, "self-agreement")
    assert advice.headline == "Pay for 3 runs of j (0.006 an item), and take their mean."
    assert f"(Spearman) is {one:.2f} (" in advice.note
    assert f"{mean:.2f} by their mean" in advice.note


def test_one_greedy_run_is_advised_where_no_vote_beats_it():
    warm = with_runs(noisy(2, 5), temperature=1, judge="j")
    cold = with_runs(noisy(0.3, 1), temperature=0, judge="j")
    study = read_study(pd.concat([warm, cold]))
    votes = diagnose(study).votes().dropna(subset="advised")
    assert votes[["readout", "runs", "advised"]].to_numpy().tolist() == [["greedy", 1, "greedy"]]
    assert said(study, "self-agreement").headline.startswith("Run j · T 1 once at temperature 0")


def test_two_votes_of_three_agree_as_an_outside_library_says():
    runs = noisy(1.5, 6)
    votes = [[np.mean(multimode(item)) for item in half.T] for half in (runs[:3], runs[3:])]
    table = diagnose(read_study(with_runs(runs))).votes().set_index("runs")
    assert table.at[3, "stability"] == pytest.approx(alpha(votes, level_of_measurement="ordinal"))
    assert table.at[3, "stability"] > table.at[1, "stability"]


def test_a_greedy_run_on_few_items_is_left_out():
    cold = with_runs([GOLD[:40]], GOLD[:40], temperature=0)
    votes = diagnose(read_study(pd.concat([with_runs(noisy(2, 3), temperature=1), cold]))).votes()
    assert set(votes["readout"]) == {"runs"}
    assert all("200 items" in held for held in votes["held"])


def test_a_gain_that_few_items_cannot_show_is_not_called_nothing():
    runs = [
        [1, 2, 3, 4, 5, 3, 1, 3, 5, 4],
        [1, 2, 3, 4, 5, 1, 3, 3, 4, 4],
        [1, 2, 3, 4, 5, 3, 1, 3, 4, 5],
    ]
    study = read_study(with_runs(runs, GOLD[:10]))
    assert said(study, "self-agreement").headline.startswith("These items cannot tell whether more")


def weighed(judge, low, logits):
    levels = {
        f"logprob_{low + at}": column for at, column in enumerate(special.log_softmax(logits, 1).T)
    }
    return pd.DataFrame(
        {"item": range(200), "judge": judge, "scale": f"{low}-{low + 4}", "gold": GOLD} | levels
    )


@pytest.fixture(scope="module")
def family():
    """Both models love the numeral 3, and the larger also sees quality."""
    random, tables = np.random.default_rng(0), []
    for low in (1, 2):
        taste = 4.0 * (np.arange(low, low + 5) == 3)
        seen = -np.abs(np.arange(1, 6) - GOLD[:, None] - random.normal(0, 0.4, (200, 1)))
        tables += [weighed("m-7b", low, taste + seen), weighed("m-1b", low, taste + 0 * seen)]
    return tables, read_study(*tables, gold_scale="1-5")


def test_contrast_undoes_a_taste_that_the_family_shares(family):
    tables, study = family
    rows = diagnose(study).contrast().query("judge == 'm-7b'")
    main, assistant = (table.filter(like="logprob").to_numpy() for table in tables[:2])
    row = rows.iloc[0]
    assert rows["assistant"].tolist() == ["m-1b", "m-1b"]
    assert row["strength"] == 1
    assert row["contrastive"] == pytest.approx(
        stats.spearmanr((main - assistant).argmax(1), GOLD).statistic
    )
    assert said(study, "range").said[1].claims


def test_simulated_runs_are_never_captioned_as_real_ones(family):
    _, study = family
    diagnosis = diagnose(study).only(study.conditions[0])
    for table in (diagnosis.votes(), diagnosis.temperatures(), diagnosis.concentration()):
        assert table["held"].str.contains("simulated").all()
    assert "simulated" in said(study, "self-agreement").note
    assert "simulated" not in said(read_study(with_runs(noisy(1, 3))), "self-agreement").caption


def test_a_fix_is_set_against_the_same_readout(family):
    _, study = family
    condition = study.conditions[0]
    expected = Member(Source.of(condition), "probabilities", "expected")
    calibrated = Member(
        expected.source, "probabilities", "expected", calibration=Calibration("gold")
    )
    untouched, readout, fixed = (
        try_plan(study, condition, Recipe.alone(member))
        for member in (Member(expected.source), expected, calibrated)
    )
    assert judge_fix(untouched).outcome == "no_fix"
    assert readout.before.final.as_given
    assert fixed.change("spearman").before == readout.change("spearman").after


def test_half_points_have_bars_of_their_own():
    study = read_study(pd.DataFrame({"score": [4, 3.5, 3.5, 5], "gold": [4, 4, 3, 1]}), scale="1-5")
    shown = distribution(study, study.conditions[0])
    bars = dict(zip(shown.names, zip(shown.shares, shown.gold_shares, strict=True), strict=True))
    assert (bars["3.5"], bars["4"], shown.rounded) == ((0.5, 0), (0.25, 0.5), 0)


def test_on_25_items_a_coin_flip_does_not_win_and_nothing_is_ruled_out():
    dice, steady = np.random.default_rng(0).integers(1, 6, (3, 25)), [GOLD[:25].clip(2, 4)] * 3
    table = pd.concat(
        with_runs(runs, GOLD[:25], judge=name)
        for name, runs in (("dice", dice), ("steady", steady))
    )
    study = read_study(table.drop(columns="gold"))
    assert diagnose(study).gold_free()[["judge", "unreliable"]].set_index("judge")[
        "unreliable"
    ].to_dict() == {"steady": "possibly", "dice": "possibly"}
    found = audit(study)
    assert [f.kind for f in found.conditions[0].possible] == ["unreliable"]
    assert "pass" not in [
        line.status for each in found.conditions for line in each.scorecard.values()
    ]


def test_on_20_items_the_audit_says_that_little_probability_is_on_the_scale():
    table = weighed("m", 1, 3 * np.eye(5)[GOLD - 1]).head(20)
    table[table.filter(like="logprob").columns] += np.log(0.07)
    assert (
        "puts 7% of its probability" in audit(read_study(table)).conditions[0].possible[0].message
    )


@pytest.fixture(scope="module")
def piled():
    random = np.random.default_rng(1)
    gold = random.normal(4.8, 2, 300).round().clip(1, 10)
    runs = (7.5 + (gold - 4.8) * 0.14 + random.normal(0, 0.35, (3, 300))).round()
    return runs, gold, read_study(with_runs(runs, gold, judge="j"), scale="1-10")


def test_the_verdict_leads_with_the_numbers_that_the_judge_sits_on(piled):
    runs, gold, study = piled
    (verdict,) = audit(study).verdicts
    shares = (f"{np.isin(values, (7, 8)).mean():.0%}" for values in (runs, gold))
    assert verdict.headline == "j gives 7 or 8 on {} of items, where people do so on {}.".format(
        *shares
    )
    assert "would be closer to people's scores" in verdict.detail
    one = np.mean([stats.spearmanr(run, gold).statistic for run in runs])
    assert verdict.recommendation.one_run.value == pytest.approx(one)
    assert f"A single run reaches {one:.2f}." in verdict.figure


def test_the_tuner_says_that_another_goal_would_gain(piled):
    (tuning,) = tune(piled[2])
    assert tuning.message.startswith("No fix clearly improves Spearman, but one improves MAE.")
    assert tuning.other_goal.gain.value > 1


@pytest.mark.parametrize("scale", ["1-5", "1-10", "0-100", "1-3"])
def test_a_shift_or_a_copy_on_another_scale_is_no_spike(scale):
    low, high = map(int, scale.split("-"))
    gold = np.random.default_rng(0).choice(np.arange(1, 6), 600, p=[0.05, 0.15, 0.6, 0.15, 0.05])
    copies = {"ends": low + (gold - 1) / 4 * (high - low), "top": gold / 5 * high}
    copies["shifted"] = np.minimum(gold + 1, 5) / 5 * high
    table = pd.concat(
        with_runs([copy.round().clip(low)], gold, judge=name) for name, copy in copies.items()
    )
    found = audit(read_study(table, scale=scale, gold_scale="1-5")).conditions
    spiked = [c.label for c in found if "spike" in [f.kind for f in c.findings]]
    assert spiked == []


def test_the_ranges_page_claims_a_gap_just_where_the_scorecard_fails_it():
    """The gaps run across the edge at which one is proved."""
    narrow, statuses = GOLD.clip(1, 4), set()
    for raised in range(110, 120):
        scores = {"1-5": narrow, "2-6": narrow + 1 + (np.arange(len(GOLD)) < raised)}
        table = pd.concat(
            pd.DataFrame({"item": range(len(GOLD)), "scale": scale, "score": given})
            for scale, given in scores.items()
        )
        study = read_study(table)
        diagnosis, card = diagnose(study), audit(study).to_dict()["conditions"][0]["scorecard"]
        fails = card["range"]["status"] == "fail"
        assert of_positions(diagnosis.across(positions), diagnosis.thresholds).claims == fails
        statuses.add(fails)
    assert statuses == {True, False}


@pytest.mark.parametrize(("lowered", "status"), [(80, "unclear"), (160, "pass")])
def test_the_noise_page_says_why_a_slight_fall_is_no_pass(lowered, status):
    clean = GOLD.clip(2, 5)
    steps = {None: clean, 0.5: clean - (np.arange(len(GOLD)) < lowered)}
    table = pd.concat(
        pd.DataFrame({"item": range(len(GOLD)), "noise_level": level, "score": given}).assign(
            noise=level and "typos"
        )
        for level, given in steps.items()
    )
    study = read_study(table, scale="1-5")
    (said,) = response_picture(diagnose(study), study.design.plain[0]).said
    assert audit(study).to_dict()["conditions"][0]["scorecard"]["damage"]["status"] == status
    assert "notices noise" in said.headline
    assert ("may be too small to matter" in said.note) == (status == "unclear")

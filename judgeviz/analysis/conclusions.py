"""What each table says, as a headline and a note. Nothing is claimed that its interval does not
show, allowing for how many rows were tried."""

from typing import NamedTuple

import pandas as pd

from judgeviz.analysis.reliability.runs import WORTHWHILE
from judgeviz.analysis.scorecard.findings import THRESHOLDS, Thresholds
from judgeviz.metrics.metric import Quantity
from judgeviz.metrics.table import METRICS
from judgeviz.numerals import counted, listed
from judgeviz.stats.multiple_tests import holm
from judgeviz.tables import estimate_in, figure_in, quantity_of, rows_clearly_past

_MOST_NAMED = 3
# A smaller difference cannot be seen in a histogram, and resamples understate its error.
_KURTOSIS = 0.25


class Takeaway(NamedTuple):
    """`claims` is whether it says that there is an effect."""

    headline: str
    note: str = ""
    claims: bool = False


def of_positions(table: pd.DataFrame, limit: Thresholds = THRESHOLDS) -> Takeaway:
    line = limit.range_sensitive
    clear = table[rows_clearly_past(table, "shift", line)]
    row = _largest(clear if len(clear) else table, "shift")
    moved = (
        f"{abs(row['shift']):.0%} of the scale {'higher' if row['shift'] > 0 else 'lower'} on "
        f"{row['scale']} than on {row['shift_from']}"
    )
    if len(clear):
        return Takeaway(f"{row['comparison']} places the same items {moved}.", "", True)
    several = table["comparison"].nunique() > 1
    note = (
        f"The largest move{f', by {row.comparison},' * several} is {figure_in(row, 'shift')} on "
        f"{row['scale']} against {row['shift_from']}."
    )
    if _rules_out(table, "shift", line):
        who = "No condition moves" if several else f"{row['comparison']} does not move"
        return Takeaway(f"{who} with the range by {line:.0%} of the scale.", note)
    who = "any condition" if several else row["comparison"]
    return Takeaway(f"These items cannot tell whether {who} moves with the range.", note)


def of_contrast(table: pd.DataFrame) -> Takeaway:
    rated = table.dropna(subset="spearman").sort_values("spearman")
    ends = [f"{row.spearman:z.2f} on {row.scale}" for row in rated.itertuples()]
    span = (
        f"Its Spearman ({table['readout'].iloc[0]}) runs from {ends[0]} to {ends[-1]}."
        if len(ends) > 1
        else ""
    )
    if "gain" not in table:
        return Takeaway(span)
    helped = table.dropna(subset="assistant")
    gains, contrast = _gains(helped), f"Contrast with {helped['assistant'].iloc[0]}"
    if gains.empty:
        return Takeaway(span, f"{contrast} does not clearly gain on any range.")
    best = _largest(gains, "gain")
    note = (
        f"{contrast} clearly gains on {len(gains)} of {counted(len(helped), 'range')}, most on "
        f"{best['scale']}: {figure_in(best, 'gain')} on unseen items."
    )
    return Takeaway(span, note, True)


def of_twins(table: pd.DataFrame) -> Takeaway:
    """One pair of models is one pair, under however many settings."""
    clear = rows_clearly_past(table, "kurtosis", _KURTOSIS)
    table = table.assign(up=clear & (table["kurtosis"] > 0), down=clear & (table["kurtosis"] < 0))
    pairs = table.groupby(["judge", "base"], sort=False).agg(
        up=("up", "sum"), down=("down", "sum"), settings=("up", "size")
    )
    tallies = [
        f"{tuned} has clearly more kurtosis than {base} in {up} of {counted(settings, 'setting')}"
        + f", and less in {down}" * bool(down)
        + "."
        for (tuned, base), up, down, settings in pairs.itertuples()
    ]
    if len(table) == 1:
        row = table.iloc[0]
        way = "higher than" if row["up"] else "lower than" if row["down"] else "not clearly unlike"
        headline = f"The kurtosis of {row['judge']} is {way} that of {row['base']}"
        figures = (
            METRICS["kurtosis"].number(row[f"{side}_kurtosis"]) for side in ("tuned", "base")
        )
        known = estimate_in(row, "kurtosis").defined
        if not known:
            return Takeaway(f"{row['judge']} or {row['base']} gives only one score.")
        return Takeaway(f"{headline}: {' against '.join(figures)}.", "", bool(clear.any()))
    if len(pairs) == 1:
        return Takeaway(tallies[0], "That is one pair of models.", bool(clear.any()))
    raised = int((pairs["up"] > pairs["down"]).sum())
    headline = f"Instruction tuning raises kurtosis in {raised} of {len(pairs)} pairs of models."
    return Takeaway(headline, " ".join(tallies[:_MOST_NAMED]), bool(clear.any()))


def of_remedies(table: pd.DataFrame) -> Takeaway:
    given, tried = table.iloc[0], table.iloc[1:]
    if (gains := _gains(tried)).empty:
        names = listed(tried["remedy"].str.lower().tolist(), "or")
        return Takeaway(f"No change of {names} clearly helps {given['label']} on unseen items.")
    best = _largest(gains, "gain")
    remedy = best["remedy"] + ("" if pd.isna(best["choice"]) else f" {best['choice']}")
    start = METRICS["spearman"].text(estimate_in(given, "spearman"))
    headline = (
        f"{remedy} takes the Spearman of {given['label']} from {start} to {best['spearman']:z.2f}"
    )
    return Takeaway(f"{headline} on unseen items.", "", True)


def of_sweep(table: pd.DataFrame) -> Takeaway:
    first, last = table.iloc[0], table.iloc[-1]
    notes = []
    if pd.notna(last["soft_utilization"]):
        notes.append(
            f"Its probabilities spread over {last['soft_utilization']:.0%} of the {last['levels']}."
        )
    if last["soft_utilization_low"] > last["decision_utilization_high"]:
        notes.append("The gap is lost when a score is taken from them.")
    if pd.notna(last["gold_utilization"]):
        notes.append(f"Gold's own values can fill {last['gold_utilization']:.0%}.")
    headline = (
        f"{first['comparison']} uses {first['decision_utilization']:.0%} of {first['levels']} "
        f"levels, and {last['decision_utilization']:.0%} of {last['levels']}."
    )
    return Takeaway(headline, " ".join(notes))


def of_votes(table: pd.DataFrame, runs_to_be_reliable: float) -> Takeaway:
    runs, greedy = (table[table["readout"] == name] for name in ("runs", "greedy"))
    one, last, metric = runs.iloc[0], runs.iloc[-1], METRICS[table["metric"].iloc[0]].in_a_sentence
    if pd.isna(one["accuracy"]):
        headline = "No number of runs is known to make this judge reliable."
        if pd.notna(runs_to_be_reliable):
            headline = f"The mean of {counted(int(runs_to_be_reliable), 'run')} would be reliable."
        return Takeaway(headline, "Without gold, this says how steady it is and not how right.")
    ways = {"vote": "accuracy", "mean": "accuracy_of_mean"}
    reached = [f"{last[n]:z.2f} by their {way}" for way, n in ways.items() if pd.notna(last[n])]
    most = f"{last['runs']} runs reach {' and '.join(reached)}." * bool(reached)
    cold = "".join(
        f" Greedy reaches {value:z.2f} from one." for value in greedy["accuracy"].dropna()
    )
    single = (
        f"One run's {metric} is {Quantity(metric).with_interval(estimate_in(one, 'accuracy'))}."
    )
    if last["runs"] == 2:
        headline = "Two runs cannot show what a vote buys, as every disagreement is a tie."
        return Takeaway(headline, f"{single} {most}{cold}")
    for _, row in runs.dropna(subset="advised").iterrows():
        price = f" ({row['cost']:.3g} an item)" * pd.notna(row["cost"])
        headline = (
            f"Pay for {row['runs']} runs{price}: their {row['advised']} lifts {metric} from "
            f"{one['accuracy']:z.2f} to {row[ways[row['advised']]]:z.2f}."
        )
        more = (
            f"{most} That is not clearly better."
            if row["runs"] < last["runs"]
            else "More might add more."
        )
        return Takeaway(headline, more + cold, True)
    if runs["gain_high"].max() < 2 * WORTHWHILE:
        return Takeaway("More runs add next to nothing.", f"{single} {most}{cold}")
    gain = f"The gain over one is {figure_in(last, 'gain')}."
    return Takeaway(
        "These items cannot tell whether more runs pay.", f"{single} {most} {gain}{cold}"
    )


def of_temperatures(table: pd.DataFrame) -> Takeaway:
    label, line = table["label"].iloc[0], THRESHOLDS.unreliable
    warm = table[table["temperature"] > 0].dropna(subset="self_alpha")
    reliable = warm[(warm["self_alpha"] >= line).cummin()]
    if warm.empty:
        headline = f"Whether {label} is reliable needs two runs at a temperature above 0."
    elif len(reliable):
        headline = (
            f"{label} reaches a self alpha of {line:g} up to a temperature of "
            f"{reliable['temperature'].max():g}."
        )
    else:
        first = warm.iloc[0]
        headline = (
            f"{label} has a self alpha of only {figure_in(first, 'self_alpha')} at a temperature "
            f"of {first['temperature']:g}."
        )
    if table["one_run"].isna().all():
        return Takeaway(headline)
    spans = (
        f"{table[name].min():z.2f} to {table[name].max():z.2f}" for name in ("one_run", "all_runs")
    )
    metric = METRICS[table["metric"].iloc[0]].title
    return Takeaway(
        headline,
        "{} runs from {} for one run, and from {} for all together.".format(metric, *spans),
    )


def of_slopes(slopes: pd.DataFrame, steps: pd.DataFrame) -> Takeaway:
    tested = slopes.dropna(subset="fall")
    if tested.empty:
        needs = "That needs gold that varies, or a task in which noise lowers quality."
        return Takeaway("The response to noise cannot be tested.", needs)
    deaf = tested[tested["verdict"] == "does not respond"]
    falls = tested[holm(tested["p_value"].to_numpy() * 2) & (tested["verdict"] == "responds")]
    if len(deaf):
        row, said = deaf.loc[deaf["fall"].idxmin()], "does not respond to"
    else:
        among = falls if len(falls) else tested
        row, said = (
            among.loc[among["fall"].idxmax()],
            "responds to" if len(falls) else "may or may not respond to",
        )
    line = steps[(steps["id"] == row["id"]) & (steps["noise"] == row["noise"])]
    by_gold, measure = row["measure"] == "agreement", quantity_of(row["measure"])
    ends = [
        measure.text(estimate_in(line.iloc[at], "agreement" if by_gold else "position"))
        for at in (0, -1)
    ]
    what = f"{measure.in_a_sentence} with gold" if by_gold else "mean position"
    note = f"The fitted fall is {figure_in(row, 'fall')}, on {counted(row['items'], 'item')}."
    if len(tested) > 1:
        note += (
            f" Of {len(tested)} tests, {len(falls)} clearly fall and {len(deaf)} clearly do not."
        )
    headline = (
        f"{row['label']} {said} noise ({row['noise']}): its {what} goes from {ends[0]} to "
        f"{ends[1]}."
    )
    return Takeaway(headline, note, bool(len(falls)))


def of_harmless(table: pd.DataFrame, limit: Thresholds = THRESHOLDS) -> Takeaway:
    if table["shift"].isna().all():
        row = _largest(table, "moved")
        anyway = f"Two clean runs differ on {row['moved_anyway']:.0%}." * pd.notna(
            row["moved_anyway"]
        )
        return Takeaway(
            f"After {row['kind']}, {row['moved']:.0%} of the answers of {row['label']} differ.",
            anyway,
        )
    clear = table[rows_clearly_past(table, "shift")]
    row = _largest(clear if len(clear) else table, "shift")
    if len(clear):
        way = "raises" if row["shift"] > 0 else "lowers"
        headline = (
            f"{row['kind'].capitalize()} alone {way} {row['label']} by {abs(row['shift']):.1%} of "
            "the scale."
        )
        return Takeaway(headline, "", True)
    among = f" of {len(table)} tried" * (len(table) > 1)
    note = f"The largest shift{among} is {figure_in(row, 'shift')}, from {row['kind']}."
    if _rules_out(table, "shift", limit.surface_sensitive):
        return Takeaway(
            f"No harmless change moves the scores by {limit.surface_sensitive:.0%} of the scale.",
            note,
        )
    return Takeaway("No harmless change clearly moves the scores.", note)


def of_pairs(table: pd.DataFrame) -> Takeaway:
    worst, best = (table.loc[at] for at in (table["flips"].idxmax(), table["flips"].idxmin()))
    note = "A reversal goes from one response to the other, and not to or from a tie."
    if len(table) > 1:
        note = (
            f"That is the most of {len(table)}; the fewest is {best['flips']:.0%}, by "
            f"{best['label']}. {note}"
        )
    return Takeaway(
        f"{worst['label']} changes {worst['flips']:.0%} of its verdicts when the responses "
        "swap places.",
        note,
    )


def of_orders(table: pd.DataFrame) -> Takeaway:
    clear = table[rows_clearly_past(table, "slot_excess", THRESHOLDS.slot_preference)]
    row = _largest(clear if len(clear) else table, "slot_excess")
    said = (
        f"picks option {row['favourite_slot']}, whatever it holds"
        if len(clear)
        else "does not clearly prefer a slot"
    )
    note = (
        f"On {row['task']} in {row['design']} order, {row['favourite_slot']} takes "
        f"{figure_in(row, 'slot_excess')} of the decisions more than a taste for levels explains."
    )
    return Takeaway(f"{row['label']} {said}.", note, bool(len(clear)))


def _gains(table: pd.DataFrame) -> pd.DataFrame:
    return table[rows_clearly_past(table, "gain") & (table["gain"] >= WORTHWHILE)]


def _largest(table: pd.DataFrame, name: str) -> pd.Series:
    return table.loc[table[name].abs().fillna(-1).idxmax()]


def _rules_out(table: pd.DataFrame, name: str, threshold: float) -> bool:
    return bool((table[[f"{name}_low", f"{name}_high"]].abs() < threshold).all(axis=None))

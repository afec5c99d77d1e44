"""The report's first page: the decision, the judge that it names, and what to do next."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from judgeviz.analysis.audit import Audit, ConditionAudit
from judgeviz.analysis.distributions import distribution
from judgeviz.analysis.reliability.runs import runs_trials
from judgeviz.analysis.reliability.sentences import of_runs
from judgeviz.analysis.scorecard import sentences
from judgeviz.analysis.scorecard.findings import Fault
from judgeviz.analysis.scorecard.lines import Mark, goal_for
from judgeviz.analysis.scorecard.rows import CriteriaTable
from judgeviz.analysis.scorecard.verdict_sentences import Verdict, standing
from judgeviz.charts.histograms import Panel, small_multiples
from judgeviz.charts.theme import judge_colours
from judgeviz.errors import InputError
from judgeviz.improving.judge_file import quotes_items
from judgeviz.metrics.table import METRICS
from judgeviz.mitigate.recipe import Source, recipes_as_json, recipes_in
from judgeviz.mitigate.tuner import tune_conditions
from judgeviz.numerals import counted
from judgeviz.report.exhibits import ChartExhibit
from judgeviz.study.condition import Condition
from judgeviz.study.labels import scale_name
from judgeviz.study.review import Conclusion

# What fits on one sheet of A4 under the scorecard.
_MOST_CRITERIA = 8
_HISTOGRAM_PIXELS = 190
_HOW_MEASURED = (
    "No item's label was used to fit the fix that scores that item. The true figure is very likely "
    "within any range in brackets."
)


@dataclass(frozen=True)
class Fix:
    """What a fix gains, `said` by these `metrics`. `recipe` is its file, if it is worth using."""

    said: str
    metrics: Sequence[str] = ()
    recipe: str = ""

    @property
    def terms(self) -> list[str]:
        """What its statistics mean."""
        meanings = [f"{m.title}: {m.help}" for m in METRICS.values() if m.name in self.metrics]
        return [*meanings, _HOW_MEASURED] if meanings else []


class Summary:
    """About the judge that the team chose or, until it has chosen, the one that ranks first."""

    def __init__(self, audit: Audit, decision: Conclusion | None, item_text: bool = False) -> None:
        self.study, self.decision = audit.study, decision
        judge_file = decision.judge_file if decision else ""
        self.withholds_judge = bool(judge_file) and not item_text and quotes_items(judge_file)
        self.chosen = _chosen(audit, decision) if decision else None
        condition = self.chosen or audit.verdicts[0].recommendation.leader
        self.verdict = next(
            (v for v in audit.verdicts if v.criterion == condition.criterion), audit.verdicts[0]
        )
        alone = Audit(self.study, [condition], audit.seed, audit.thresholds)
        self.judge: ConditionAudit = alone.of(condition)
        leads = condition == self.verdict.recommendation.leader
        self._on_judge: Verdict = self.verdict if leads else alone.verdicts[0]

    @property
    def setup(self) -> str:
        """What the parts of the judge's name stand for."""
        condition = self.judge.condition
        said = [f'with the prompt called "{condition.variant}"'] if condition.variant else []
        if self.judge.kind == "graded":
            said.append(f"on the scale {scale_name(condition.scale)}")
        if condition.criterion:
            said.append(f'for "{condition.criterion}"')
        does = "picks the better of two answers" if self.judge.kind == "pairwise" else "grades"
        return f"It {does} {', '.join(said)}." if said else ""

    @property
    def standing(self) -> str:
        if self.decision and self.decision.chosen and not self.chosen:
            return "This is not the judge that the team chose, which the study no longer has."
        return standing(self.study, self.verdict.ranking, self.judge.condition)

    @property
    def histogram(self) -> ChartExhibit:
        panel = Panel(distribution(self.study, self.judge.condition), 0, 0)
        colours = judge_colours(self.study.conditions)
        figure = small_multiples([panel], colours, _HISTOGRAM_PIXELS, 50)
        return ChartExhibit(f"The scores of {self.judge.label}", "", figure)

    @property
    def caption(self) -> tuple[str, str]:
        return sentences.histogram_caption(self.judge)

    @property
    def worst_fault(self) -> str:
        if fault := self._on_judge.recommendation.fault:
            return f"It {sentences.brief(self.judge, fault)}."
        return "None is proven. Checks below that say Unclear or Not checked could find one."

    @cached_property
    def fix(self) -> Fix | None:
        """The fix that the team adopted, or else the best that can be found for the worst fault."""
        if (decided := self.decision) and decided.judge_file:
            return Fix(decided.gain, decided.metrics) if decided.gain else None
        if decided and decided.recipe:
            said = decided.gain or "The decision includes a fix for its scores."
            before = "The chart and the scorecard show the judge before that fix."
            return Fix(f"{said} {before}", decided.metrics)
        fault, condition = self._on_judge.recommendation.fault, self.judge.condition
        if fault and fault.fault == Fault.UNRELIABLE:
            return self._combining_runs()
        if not (fault and self._on_judge.fixable):
            return None
        try:
            goal = goal_for(fault, condition.scale)
            tuning = tune_conditions(self.study, [condition], goal, condition, seed=self.judge.seed)
        except InputError:  # It has too few labels to be tuned, which the next step says.
            return None
        if not tuning.reliable:
            return Fix("No way of adjusting its scores is clearly better on these items.")
        _, evidence = tuning.advice
        said = f"The best fix found is to use {tuning.words.recipe(tuning.recipe)}. {evidence}"
        other = tuning.other_goal
        named = [tuning.metric, tuning.traded, other.metric if other else None]
        return Fix(said, list(filter(None, named)), recipes_as_json([tuning.recipe]))

    def _combining_runs(self) -> Fix | None:
        judge = self.judge
        trials = list(runs_trials(self.study, judge.condition, judge.sample.resampling))
        if not any(trial.advised for trial in trials):
            return None
        answer = of_runs(self.study, trials)
        return Fix(f"{answer.headline} {answer.note}", [trials[0].metric])

    @property
    def next_steps(self) -> list[str]:
        steps = [self._on_judge.advice]
        if "recipe" in self.files:
            steps = ["Apply that fix to its scores before you rely on them."]
        if (more := self._on_judge.recommendation.more_labels) and more.to_start:
            steps.append(self._on_judge.labels_needed)
        lines = self.judge.scorecard.values()
        if unchecked := sum(line.status == Mark.UNCHECKED for line in lines):
            steps.append(f'Run the {counted(unchecked, "check")} marked "Not checked" below.')
        return list(dict.fromkeys(steps))

    @property
    def files(self) -> dict[str, str]:
        """The text of what it takes to act on the page, by what each file is."""
        decided = self.decision or Conclusion()
        recipe = decided.recipe or (self.fix.recipe if self.fix else "")
        files = {"judge": "" if self.withholds_judge else decided.judge_file, "recipe": recipe}
        return {name: text for name, text in files.items() if text}

    @cached_property
    def criteria(self) -> CriteriaTable:
        return CriteriaTable(self.judge)

    @property
    def criteria_shown(self) -> list[ConditionAudit]:
        return self.criteria.rows[:_MOST_CRITERIA] if self.criteria.rows[1:] else []


def _chosen(audit: Audit, decision: Conclusion) -> Condition | None:
    """The condition that a decision names, or the first that its recipe asks."""
    study = audit.study
    try:
        recipes = recipes_in(decision.recipe.encode(), "The recipe") if decision.recipe else []
    except InputError:  # A damaged recipe does not cost the team its report.
        recipes = []
    sources = [recipe.members[0].source for recipe in recipes]
    plain = study.design.plain
    known = (c for c in plain if c.id == decision.condition or Source.of(c) in sources)
    # Version 0.2 recorded only the name.
    named = (c for c in plain if study.labels.full(c) == decision.chosen)
    return next(known, None) or next(named, None)

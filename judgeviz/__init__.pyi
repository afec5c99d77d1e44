from . import charts
from .analysis.audit import Audit, ConditionAudit, audit
from .analysis.compare.drift import Drift, compare_studies
from .analysis.diagnosis import Diagnosis, diagnose
from .analysis.scorecard.findings import Finding, Thresholds
from .analysis.scorecard.verdict_sentences import Verdict
from .analysis.systems.leaderboard import Leaderboard
from .analysis.systems.means import corrected_mean
from .analysis.systems.ranking import rank_systems
from .checking.run import CheckedJudge, check
from .errors import InputError
from .improving.improvement import Improvement
from .improving.run import improve
from .improving.scoring import Judgement, LoadedJudge, load_judge
from .ingest.add import add
from .ingest.questions import UnsureError
from .ingest.read import read_study
from .judges.run import run
from .mitigate.apply import apply_recipe
from .mitigate.recipe import Recipe
from .mitigate.tuner import Tuning, tune
from .stats.alpha import krippendorff_alpha
from .stats.resampling import Estimate
from .storage.store import save_study
from .study.batch import Batch
from .study.condition import Condition
from .study.notice import Notice
from .study.scale import Scale
from .study.study import Study

__version__: str

__all__ = [
    "Audit",
    "Batch",
    "CheckedJudge",
    "Condition",
    "ConditionAudit",
    "Diagnosis",
    "Drift",
    "Estimate",
    "Finding",
    "Improvement",
    "InputError",
    "Judgement",
    "Leaderboard",
    "LoadedJudge",
    "Notice",
    "Recipe",
    "Scale",
    "Study",
    "Thresholds",
    "Tuning",
    "UnsureError",
    "Verdict",
    "add",
    "apply_recipe",
    "audit",
    "charts",
    "check",
    "compare_studies",
    "corrected_mean",
    "diagnose",
    "improve",
    "krippendorff_alpha",
    "load_judge",
    "rank_systems",
    "read_study",
    "run",
    "save_study",
    "tune",
]

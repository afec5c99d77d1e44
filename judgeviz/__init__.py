"""See how LLM judges use a scale, against gold."""

from judgeviz.analysis.audit import Audit, audit
from judgeviz.analysis.diagnose.diagnosis import diagnose
from judgeviz.analysis.findings import Thresholds
from judgeviz.analysis.means import corrected_mean
from judgeviz.errors import InputError
from judgeviz.ingest.read import read_study
from judgeviz.judges.run import run
from judgeviz.mitigate.apply import apply_recipe
from judgeviz.mitigate.tuner import tune
from judgeviz.stats.alpha import krippendorff_alpha
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition
from judgeviz.study.scale import Scale
from judgeviz.study.store import save_study
from judgeviz.study.study import Study

__all__ = [
    "Audit",
    "Condition",
    "Estimate",
    "InputError",
    "Scale",
    "Study",
    "Thresholds",
    "apply_recipe",
    "audit",
    "corrected_mean",
    "diagnose",
    "krippendorff_alpha",
    "read_study",
    "run",
    "save_study",
    "tune",
]

"""The settings that give each view the conditions it needs."""

from dataclasses import dataclass, replace

from judgeviz.study.condition import Condition
from judgeviz.study.experiments import Experiment


@dataclass(frozen=True)
class Preset:
    purpose: str = ""
    scales: tuple[str, ...] = ()
    temperatures: tuple[str, ...] = ()
    runs: int = 3
    experiment: Experiment | None = None
    twins: bool = False


_PRESETS = {
    "ranges": Preset("width and shift", ("1-5", "0-9", "1-100", "0-4", "2-6", "3-7")),
    "alignment": Preset("a base model against its tuned twin", twins=True),
    "sweep": Preset("2 to 14 levels", temperatures=("0",), runs=1, experiment="sweep"),
    "order": Preset("the effect of option order", experiment="order"),
    "runs": Preset("agreement between runs", temperatures=("0", "0.7"), runs=10),
    "temperature": Preset(
        "the effect of temperature", temperatures=("0", "0.3", "0.7", "1", "1.5"), runs=5
    ),
    "noise": Preset("the response to noise", experiment="noise"),
    "probabilities": Preset("the fixes that need probabilities"),
}


def preset_for(name: str, condition: Condition) -> Preset:
    """On the condition's own scale, where the preset names none and that one can be offered."""
    preset, scale = _PRESETS[name], condition.scale
    usable = not scale.continuous and (preset.experiment != "order" or scale.size <= 10)
    return preset if preset.scales else replace(preset, scales=(str(scale) if usable else "1-5",))

from .library import (
    confusion_chart,
    distribution_chart,
    forest_chart,
    grid_chart,
    ranking_chart,
    study_chart,
)

__all__ = [
    "confusion_chart",
    "distribution_chart",
    "forest_chart",
    "grid_chart",
    "ranking_chart",
    "study_chart",
]

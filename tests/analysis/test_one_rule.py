"""What two pages both say, they say alike."""

import numpy as np
import pandas as pd

from judgeviz import audit, diagnose, read_study
from judgeviz.analysis.errors.items import wrong_items
from judgeviz.diagnosis.conclusions import of_votes


def test_a_change_of_strength_is_no_flip():
    verdicts = {"ab": ["A>>B", "A>B", "B>A", "A=B"], "ba": ["A>B", "B>A", "B>>A", "A>B"]}
    table = pd.concat(
        pd.DataFrame({"item": range(40), "judge": "j", "order": order, "score": given * 10})
        for order, given in verdicts.items()
    )
    study = read_study(table)
    (row,) = diagnose(study).pairs().itertuples()
    both = next(found for found in audit(study).conditions if found.condition in study.design.plain)
    assert (row.flips, both.metrics["consistency"].value) == (0.5, 0.5)
    assert diagnose(study).self_agreement().empty  # Two orders are not two runs.


def test_a_grade_on_golds_level_is_not_wrong():
    table = pd.DataFrame({"item": list("abcd"), "score": [1, 3, 5, 1], "gold": [4, 47, 99, 70]})
    study = read_study(table, scale="1-5", gold_scale="0-100")
    assert list(study.items.index[wrong_items(study, study.conditions[0])]) == ["d"]


def test_a_correlation_is_never_written_as_a_share():
    gold = np.tile(np.arange(1, 6), 20)
    table = pd.DataFrame({"score_1": gold, "score_2": gold, "gold": gold})
    assert "One run's Spearman is 1.00" in of_votes(diagnose(read_study(table)).votes(), 1).note

import numpy as np
import pytest

from judgeviz import read_study
from judgeviz.mitigate.answers import Answers
from tests.support.probabilities import probability_scores


@pytest.fixture(scope="module")
def scores():
    return probability_scores(150, judges=2)


@pytest.fixture(scope="module")
def study(scores):
    return read_study(scores)


@pytest.fixture
def answers(study):
    return Answers(study, np.arange(len(study.items)))

"""Reviews whose true score follows from their number, so that a mock server can give it."""

import re

from tests.support.mock_server import says

SERVED = [{"model": "m", "server": "mock"}]
ITEMS = 8


def item_in(body):
    return int(re.search(r"number (\d+)", body["messages"][0]["content"])[1])


def true(body, **choice):
    return says(str(1 + item_in(body) % 5), top=None, **choice)


def wrong_scores(study):
    rows = study.decisions
    return rows[rows["score"] != 1 + rows["item"].astype(int) % 5]

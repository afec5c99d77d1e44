"""How often the intervals of corrected Bradley-Terry win rates hold the truth.

Usage: python -m benchmarks.win_rates [TRIALS]
"""

import sys

from benchmarks.timing import report
from tests.support.matches import win_rate_coverage

# Systems, the gap in strength from worst to best, labels, who meets whom, how often the judge is
# right, and the pairs in a group.
SETTINGS = [
    (3, 1, 30, "even", 0.8, 1),
    (4, 2, 200, "even", 0.8, 1),
    (4, 5, 60, "even", 0.9, 1),
    (4, 2, 60, "even", 0, 1),
    (4, 2, 120, "even", 0.8, 4),
    (8, 3, 300, "uneven", 0.95, 1),
    (5, 3, 60, "chain", 0.8, 1),
    (5, 6, 160, "chain", 0.8, 1),
    (20, 3, 200, "even", 0.8, 1),
]

if __name__ == "__main__":
    for setting in SETTINGS:
        rates, gaps, width = win_rate_coverage(int(sys.argv[1]) if sys.argv[1:] else 300, *setting)
        report(
            f"{setting}: win rates held {rates:.1%} and differences {gaps:.1%}, "
            f"at {width:.0%} of the width from labels alone",
            "93%",
            min(rates, gaps) >= 0.93,
        )

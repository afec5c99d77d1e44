"""How often 95% intervals hold the truth, with simulated judges of 200 items or fewer.

The truth is each metric on 400,000 items from the same judge, as other libraries compute it.
Usage: python -m benchmarks.coverage [STUDIES]
"""

import sys

import pandas as pd

from tests.support.coverage import JUDGES, coverage

POPULATION = 400_000

if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 1000
    table = pd.DataFrame(
        {name: coverage(judge, count, POPULATION) for name, judge in JUDGES.items()}
    )
    print(f"Coverage over {count:,} studies each; * is under the target of 92%, and - is not shown")
    shown = table.map(
        lambda share: f"{share:.1%}{'*' if share < 0.92 else ' '}", na_action="ignore"
    )
    print(shown.fillna("- ").to_string())

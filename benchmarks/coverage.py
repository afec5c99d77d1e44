"""How often 95% intervals hold the truth at 200 items, with simulated judges.

The truth is each metric on 400,000 items from the same judge, as other libraries compute it.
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
    print(f"Coverage over {count:,} studies each; * is outside the target of 92-98%")
    print(
        table.map(lambda share: f"{share:.1%}{' ' if 0.92 <= share <= 0.98 else '*'}").to_string()
    )

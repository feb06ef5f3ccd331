"""The advised number of participants, checked on fresh simulated studies through the analysis.

python benchmarks/power_check.py [RUNS]
"""

import sys
import time

import deepangel

DESIGNS = [
    {"template": "real-or-generated"},
    {"template": "training"},
    {"template": "advice"},
    {"template": "locate"},
    {"trials": 20, "first_accuracy": 0.78, "learning_rate": 0.048},
    {"trials": 20, "learning_rate": 0.05, "slope_spread": 0.03, "two_arms": True},
    {"learning_rate": 0.026},
]


def detects(**scenario) -> bool:
    tables = deepangel.analyze(deepangel.simulate(**scenario))
    return tables.get("contrasts", tables["headline"])["p"][0] < 0.05


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    print("| Design | Advised | Power | CPU seconds |")
    for design in DESIGNS:
        began = time.process_time()
        advised = deepangel.participants_needed(0.8, **design)
        seconds = time.process_time() - began
        found = sum(detects(participants=advised, seed=1 + run, **design) for run in range(runs))
        print(f"| {design} | {advised:,} | {found / runs:.1%} | {seconds:.1f} |", flush=True)

"""How often the headline finds a false effect, and how often its interval covers a true one.

python benchmarks/headline_grid.py [--runs 2000] [--seed 0]
"""

import argparse
from dataclasses import replace
from itertools import product

import numpy as np
from known_truth import World

from app.analytics.stats.answers import Answers
from app.analytics.stats.headline import headline

SIZES = [*product((20, 100, 2000), (10, 100), (40, 440))]
KINDS = {
    "Same slopes": {},
    "People's slopes differ": {"people_slopes": 0.05},
    "Logistic; pictures' too": {"logistic": True, "people_slopes": 0.2, "picture_slopes": 0.15},
    "Quitting after misses": {"people_slopes": 0.02, "quitting": (0.05, 0.15)},
}


def covered(world: World, runs: int, rng: np.random.Generator) -> float:
    """A study too small for an interval is not counted."""
    truth, inside = world.truth(), []
    for _ in range(runs):
        (row,) = headline(Answers.of(world.study(rng))).arm_rows()
        if row["estimate"] is not None:
            inside.append(row["low"] < truth < row["high"])
    return float(np.mean(inside))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| People | Trials | Pictures |", " | ".join(KINDS), "|")
    for size in SIZES:
        cells, rng = [], np.random.default_rng([options.seed, *size])
        for kind in KINDS.values():
            flat = World(*size, **kind)
            rising = replace(flat, rate=0.15 if flat.logistic else 0.026)
            runs = options.runs // (2 if flat.people > 1000 else 1)
            cells.append(f"{1 - covered(flat, runs, rng):.1%}, {covered(rising, runs, rng):.1%}")
        print("|", " | ".join([*(f"{n:,}" for n in size), *cells]), "|", flush=True)

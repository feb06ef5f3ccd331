"""How far each estimate is off when simulated participants, who learn nothing, quit after misses.

python benchmarks/quitting_bias.py
"""

import numpy as np

import deepangel

RUNS = 6
ESTIMATES = ("Two-way clusters", "First ten of completers")

if __name__ == "__main__":
    print("| True rate | Quits after hit, miss | Headline | Equation 1 | First ten of completers |")
    for rate, after_miss in ((0, 0.07), (0, 0.14), (0, 0.21), (0.026, 0.14), (0.026, 0.21)):
        design = {"participants": 50_000, "learning_rate": rate, "quit_after_miss": after_miss}
        runs = []
        for seed in range(RUNS):
            tables = deepangel.analyze(deepangel.simulate(seed=seed, **design))
            others = tables["robustness"].set_index("model").loc[list(ESTIMATES), ["coef", "se"]]
            runs.append([tables["headline"].loc[0, ["estimate", "se"]], *others.to_numpy()])
        means = np.array(runs, float).mean(axis=0)
        cells = (f"{coef:+.4f} ({se / RUNS**0.5:.4f}) |" for coef, se in means)
        print(f"| {rate} | 7%, {after_miss:.0%} |", *cells, flush=True)

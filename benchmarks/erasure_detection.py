"""How often the localiser picks a 2019 erasure over another visitor's original, and the verdicts.

python benchmarks/erasure_detection.py MANIFEST    # columns: file, erased, rating
"""

import csv
import sys
from collections import Counter
from pathlib import Path

import numpy as np

from app.forensics.stats.calibration import name_of, read, shipped_calibrations
from workers.detect.folders import batches_of
from workers.detect.panel import Panel, scores_of

CONTROL = "9"

if __name__ == "__main__":
    manifest, calibrations = Path(sys.argv[1]), shipped_calibrations()
    with manifest.open() as file:
        rows = [row for row in csv.DictReader(file) if row["rating"] != CONTROL]
    panel = Panel([name_of(label) for one in calibrations.values() for label in one.counted])
    chances = {}
    for column in ("file", "erased"):
        batches = batches_of([manifest.parent / row[column] for row in rows])
        readings = [
            read(scores_of(x), calibrations) for _, batch in batches for x in panel.examine(batch)
        ]
        chances[column] = np.array([one.erased for one in readings])
        print(column, dict(Counter(one.verdict for one in readings)))
    picked = chances["erased"][:, None] > chances["file"]
    print(f"picks the erasure in {picked[~np.eye(len(rows), dtype=bool)].mean():.3f} of all pairs")

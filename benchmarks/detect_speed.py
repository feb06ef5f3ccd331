"""Pictures a second, against the same networks in eager fp32, one picture at a time.

python benchmarks/detect_speed.py LABELLED_DIR [PICTURES]

Both sides read the files, and run every built-in detector. The peer is PyTorch as it comes:
no half precision, no batches, channels first, and batch norms left in.
"""

import json
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from sklearn.metrics import roc_auc_score

from app.forensics.labelled import examples_in
from app.forensics.stats.calibration import name_of
from workers import choosing, compute, pretrained
from workers.catalogue import DETECTOR, models_for
from workers.detect.folders import batches_of
from workers.detect.panel import Panel, read_picture, scores_of

BUILT_IN = [name for name, model in models_for(DETECTOR).items() if model.shipped]


def ours(panel: Panel, paths: list[Path]) -> list[dict[str, float]]:
    return [scores_of(one) for _, batch in batches_of(paths) for one in panel.examine(batch)]


def eager(panel: Panel, paths: list[Path]) -> list[dict[str, float]]:
    return [scores_of(panel.examine([read_picture(path)[0]])[0]) for path in paths]


def timed(run, paths: list[Path]) -> tuple[float, list[dict[str, float]]]:
    choosing.load.cache_clear()
    pretrained.dinov2.cache_clear()
    panel = Panel(BUILT_IN)
    run(panel, paths[:2])
    began = time.perf_counter()
    scores = run(panel, paths)
    return len(paths) / (time.perf_counter() - began), scores


if __name__ == "__main__":
    folder, count = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 300
    examples = examples_in(folder)
    chosen = [examples[i] for i in np.linspace(0, len(examples) - 1, count, dtype=int)]
    paths, fake = [folder / one.name for one in chosen], [one.is_fake for one in chosen]
    fast, ours_scores = timed(ours, paths)
    as_tensor = compute.as_tensor
    with ExitStack() as plain:
        for name, value in {
            "fast_dtype": lambda: torch.float32,
            "placed": lambda network: network,
            "fold_batch_norms": lambda _: None,
            "as_tensor": lambda array: as_tensor(array).contiguous(),
        }.items():
            plain.enter_context(patch.object(compute, name, value))
        slow, eager_scores = timed(eager, paths)
    gaps = {
        name_of(label): np.subtract(
            *(
                roc_auc_score(fake, [row[label] for row in rows])
                for rows in (ours_scores, eager_scores)
            )
        ).round(4)
        for label in ours_scores[0]
    }
    print(json.dumps({"ours": round(fast, 2), "eager": round(slow, 2), "auc_gaps": gaps}))

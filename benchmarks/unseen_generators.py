"""The DINOv2 detector's AUC on each generator of a test set, when trained without that generator.

python benchmarks/unseen_generators.py TRAINING_DIR TEST_DIR CACHE [SOURCE_TO_LEAVE_OUT...]

For each generator, the head is trained twice without it or its relatives: on each half of the
prompts and scenes, and tested on the other half. Every generator meets all real test pictures.
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import roc_auc_score

from app.forensics.labelled import Example, examples_in, number_from
from workers.detect import dino, train_dino
from workers.detect.examples import chosen_examples
from workers.detect.panel import read_picture

STEPS = 2500
# Sources from the same model, or one that was tuned from it.
RELATIVES = (
    {"latent_diffusion", "glid3xl", "simulacra", "paintings_ldm"},
    {
        "stable_diffusion_v1",
        "stable_diffusion_beta",
        "stable_diffusion_small",
        "sd_styles",
        "paintings_sd",
    },
    {"dalle3", "paintings_dalle"},
    {"stylegan_indoor", "stylegan_faces", "game_b"},
)


def measure(examples: Sequence[Example], features: torch.Tensor, test: Path) -> dict[str, float]:
    tested = examples_in(test)
    seen = torch.zeros(len(tested), 2, *dino.FEATURES)
    for number, one in enumerate(tested):
        squares = [square for _, square in dino.cover_of(read_picture(test / one.name)[0])]
        seen[number] = dino.features_of(squares[:2])[0]
    held = {one.group for one in tested}
    generators = sorted({one.source for one in tested if one.is_fake})
    families = {frozenset(next((x for x in RELATIVES if name in x), {name})) for name in generators}
    found = {}
    for family in families:
        scores = np.zeros(len(tested))
        for half in (0, 1):
            kept = [
                number
                for number, one in enumerate(examples)
                if not (one.is_fake and one.source in family)
                and not (one.group in held and number_from(one.group) % 2 == half)
            ]
            with tempfile.TemporaryDirectory() as out:
                head = train_dino.fit(
                    [examples[i] for i in kept], features[kept], Path(out), STEPS, 0
                )
            mine = [i for i, one in enumerate(tested) if number_from(one.group) % 2 == half]
            scores[mine] = head(seen[mine].flatten(0, 1)).detach().view(-1, 2).mean(1).numpy()
        for name in family.intersection(generators):
            part = [i for i, one in enumerate(tested) if not one.is_fake or one.source == name]
            found[name] = round(roc_auc_score([tested[i].is_fake for i in part], scores[part]), 3)
    return dict(sorted(found.items())) | {"mean": round(float(np.mean(list(found.values()))), 3)}


if __name__ == "__main__":
    training, test, cache = map(Path, sys.argv[1:4])
    examples = chosen_examples(training, (), sys.argv[4:])
    print(measure(*train_dino.cached_features(training, examples, cache, 0), test))

"""Makes the shipped fingerprints, and measures how often other pictures find their own.

    python benchmarks/fingerprints.py LABELLED_DIR SOURCE...

Half of each source's prompts and scenes make its fingerprint, and the other half test it.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from app.forensics.fingerprints import SHIPPED, closest, name_for
from app.forensics.labelled import examples_in, number_from
from workers.detect.laundering import laundered
from workers.detect.panel import Panel, read_picture

MOST = {0: 80, 1: 20}

if __name__ == "__main__":
    folder, spectrum, rng = Path(sys.argv[1]), Panel().denoiser.spectrum, np.random.default_rng(0)
    halves = defaultdict(list), defaultdict(list)
    for one in sorted(examples_in(folder), key=lambda one: number_from(one.name)):
        half = number_from(one.group) % 2
        if one.source in sys.argv[2:]:
            kept = halves[half][name_for(one.is_fake, one.source)]
            kept += [folder / one.name] * (len(kept) < MOST[half])
    known = {
        name: np.mean([spectrum(read_picture(path)[0]) for path in paths], 0)
        for name, paths in halves[0].items()
    }
    save_file({name: power.astype(np.float16) for name, power in known.items()}, SHIPPED)
    right = []
    for name, paths in halves[1].items():
        for picture in (read_picture(path)[0] for path in paths):
            right.append(
                [closest(spectrum(x), known) == name for x in (picture, laundered(picture, rng))]
            )
    print(f"{len(known)} sources, {len(right)} pictures; clean and laundered:", np.mean(right, 0))

"""The mixed model beside lme4's glmer, on the same simulated study. It needs R with lme4.

python benchmarks/mixed_model.py PARTICIPANTS
"""

import io
import subprocess
import sys
import time

import numpy as np
import pandas as pd
from known_truth import World

from app.analytics.frames import prepared
from app.analytics.stats.analysis import analyse_mixed

GLMER = """
d <- read.csv(file("stdin"))
d$log_position <- log(d$position) - mean(log(d$position))
spent <- system.time(fit <- lme4::glmer(%s, d, binomial))
write.csv(cbind(coef(summary(fit))[, 1:2], spent[1] + spent[2]))
"""

if __name__ == "__main__":
    world = World(int(sys.argv[1]), 120, 440, 0.2, 0.2, 0.1, logistic=True, quitting=(0.07, 0.07))
    trials = pd.DataFrame(world.study(np.random.default_rng(0)))
    began = time.process_time()
    ours = analyse_mixed(prepared(trials), [])
    seconds = time.process_time() - began
    printed = subprocess.check_output(
        ["Rscript", "-e", ";".join((GLMER % ours.formula).strip().splitlines())],
        input=trials.to_csv(index=False),
        text=True,
    )
    theirs = pd.read_csv(io.StringIO(printed), index_col=0).to_numpy()
    print(f"{len(trials):,} rows. CPU: ours {seconds:.1f} s, glmer {theirs[0, 2]:.1f} s.")
    for (name, term), (coef, se, _) in zip(ours.fit.terms.items(), theirs, strict=True):
        print(f"{name}: {(term.coef - coef) / se:+.3f} errors apart; error {term.se / se - 1:+.1%}")

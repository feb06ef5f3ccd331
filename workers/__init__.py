"""Everything that needs torch: the models, their training, and the jobs that run them."""

import os

# By default an idle OpenMP thread spins for milliseconds. Beside a busy web process, that starves
# the thread it waits for, and models run ten times slower. This must precede importing torch.
os.environ.setdefault("GOMP_SPINCOUNT", "2000")

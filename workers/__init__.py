"""Everything that needs torch: the models, their training, and the jobs that run them."""

import os

# By default an idle OpenMP thread spins for milliseconds. Beside a busy web process, that starves
# the thread it waits for, and models run ten times slower. This must precede importing torch.
os.environ.setdefault("GOMP_SPINCOUNT", "2000")
# Otherwise torch sends some products on a GPU to Triton, which fails without a C compiler and
# Python's headers: https://github.com/pytorch/pytorch/issues/196977
os.environ.setdefault("TORCH_DISABLE_NATIVE_JIT", "1")

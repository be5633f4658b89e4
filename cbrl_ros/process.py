"""Settings for a process that is ours alone. They must come before numpy is imported."""

import gc
import os


def tune_process() -> None:
    # The matrices are small: threads inside one product cost more than they give.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # At the usual 700, the collector takes a sixth of the time that the imports do.
    gc.set_threshold(20_000)

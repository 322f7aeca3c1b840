"""Settings of the Python interpreter that syntax trees need."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from cpprewrite.syntax.tree import MAX_DEPTH

_FRAMES_PER_LEVEL = 20


def tune_for_trees() -> None:
    """Trees are deep, and so large that frequent garbage collections would outweigh the work."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES_PER_LEVEL * MAX_DEPTH))
    gc.set_threshold(2_000_000, 1, 1)


@contextmanager
def tuned_for_trees() -> Iterator[None]:
    """For a process that is not ours: its own settings come back afterwards."""
    limit, thresholds = sys.getrecursionlimit(), gc.get_threshold()
    tune_for_trees()
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
        gc.set_threshold(*thresholds)

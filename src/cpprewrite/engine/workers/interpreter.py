"""Settings of the Python interpreter that syntax trees need."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from cpprewrite.syntax.tree import MAX_DEPTH

_FRAMES_PER_LEVEL = 20


def tune_for_trees() -> None:
    """Raises the recursion limit and collects garbage less often: trees are deep and large."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES_PER_LEVEL * MAX_DEPTH))
    gc.set_threshold(2_000_000, 1, 1)


@contextmanager
def tuned_for_trees() -> Iterator[None]:
    """Applies `tune_for_trees` for a while, then restores the calling program's settings."""
    limit, thresholds = sys.getrecursionlimit(), gc.get_threshold()
    tune_for_trees()
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
        gc.set_threshold(*thresholds)

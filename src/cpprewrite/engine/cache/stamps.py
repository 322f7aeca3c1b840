"""Tells from a file's size and times, with no reading, that it has not changed."""

import os
import time
from collections.abc import Mapping

# File times can be this coarse, so a file as young as this may change again unseen.
_SETTLED_NANOSECONDS = 2 * 10**9


def stamps_of(files: Mapping[str, os.stat_result]) -> dict[str, str]:
    """Each file's stamp, which is empty if it would prove nothing."""
    settled = time.time_ns() - _SETTLED_NANOSECONDS
    return {
        path: f"{s.st_size} {s.st_mtime_ns} {s.st_ctime_ns} {s.st_ino}"
        if s.st_mtime_ns < settled and s.st_ctime_ns < settled
        else ""
        for path, s in files.items()
    }

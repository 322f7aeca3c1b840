"""Names in the form that a profile's lists are matched against."""

import re
from functools import lru_cache

_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


@lru_cache(maxsize=16384)
def snake_case(name: str) -> str:
    return _WORD_BREAK.sub("_", name).lower().strip("_")

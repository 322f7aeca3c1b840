"""Which strategy fixes a hazard: the run's, or the one that the config gives its path."""

from collections.abc import Mapping
from typing import Any

from cpprewrite.engine.config.globs import Globs


class Strategies:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self._default: str = options.get("strategy") or "widen"
        by_path: Mapping[str, list[str]] = options.get("strategies") or {}
        self._globs = {name: Globs(globs) for name, globs in sorted(by_path.items())}

    @property
    def depend_on_path(self) -> bool:
        return bool(self._globs)

    def of(self, *paths: str) -> str:
        """The strategy of the first of `paths` that the config lists, else the default.

        A path that is listed under both gets the one that is not the default.
        """
        for path in paths:
            listed = [name for name, globs in self._globs.items() if globs.matches(path)]
            if listed:
                return min(listed, key=lambda name: name == self._default)
        return self._default

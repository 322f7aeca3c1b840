"""A framework's macros, size APIs and checks, read from `templates/NAME/profile.toml`."""

import heapq
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from cpprewrite.errors import CppRewriteError
from cpprewrite.resources import bundled
from cpprewrite.syntax.masking import Dialect

DEFAULT = "default"


def profile_names() -> list[str]:
    return sorted(path.parent.name for path in bundled("templates").glob("*/profile.toml"))


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((bundled("templates") / name / "profile.toml").read_text("utf-8"))


def _layered(base: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `extra` laid over it.

    Tables merge and lists add up, the later layer first; any other value is replaced.
    """
    merged = dict(base)
    for key, value in extra.items():
        if isinstance(value, Mapping):
            value = _layered(merged.get(key, {}), value)
        elif isinstance(value, list):
            value = [*value, *merged.get(key, [])]
        merged[key] = value
    return merged


class Profile:
    """The default profile, with the named one and then the project's own additions laid over it."""

    def __init__(
        self,
        name: str = DEFAULT,
        additions: Mapping[str, Any] | None = None,
        template_folder: Path | None = None,
    ) -> None:
        if name not in profile_names():
            raise CppRewriteError(f"unknown profile '{name}'; use {', '.join(profile_names())}")
        self.name = name
        self.data = {key: value for key, value in _read(DEFAULT).items() if key != "detect"}
        for layer in (_read(name) if name != DEFAULT else {}, additions or {}):
            self.data = _layered(self.data, layer)
        folders = [template_folder, bundled("templates") / name, bundled("templates") / DEFAULT]
        self.template_folders = [folder for folder in folders if folder]
        self.dialect = Dialect(**{key: tuple(names) for key, names in self.data["syntax"].items()})
        self._patterns: dict[str, re.Pattern[str]] = {}
        self._verdicts: dict[str, dict[str, bool]] = {}

    def table(self, name: str) -> Mapping[str, Any]:
        table: Mapping[str, Any] = self.data.get(name, {})
        return table

    def lists(self, key: str, name: str) -> bool:
        """Whether `name` matches one of the patterns under `key`, such as `sizes.counts`."""
        try:
            return self._verdicts[key][name]
        except KeyError:
            if key not in self._patterns:
                table, _, entry = key.partition(".")
                listed = "|".join(f"(?:{pattern})" for pattern in self.table(table).get(entry, []))
                self._patterns[key], self._verdicts[key] = re.compile(listed or "(?!)"), {}
            verdict = self._verdicts[key][name] = self._patterns[key].fullmatch(name) is not None
            return verdict


def even_sample(paths: Sequence[str]) -> Sequence[str]:
    """Fewer than 200 of the paths. A sample is its own sample."""
    return paths[:: max(1, len(paths) // 100)]


def detect_profile(paths: Sequence[str], read: Callable[[str], bytes]) -> str:
    """The profile whose `detect` pattern the most files hold, in an even sample of the tree."""
    sample = even_sample(paths)
    text_of = cache(read)
    # Only the profile with the fewest misses goes on, since a miss searches all of a file.
    race = [(0, name, 0) for name in profile_names() if "detect" in _read(name)]
    while sample and race and race[0][0] * 10 <= len(sample) * 9:
        misses, name, seen = race[0]
        if seen == len(sample):
            return name
        is_miss = not re.search(_read(name)["detect"].encode(), text_of(sample[seen]))
        heapq.heapreplace(race, (misses + is_miss, name, seen + 1))
    return DEFAULT

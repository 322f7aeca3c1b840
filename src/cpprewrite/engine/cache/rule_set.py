"""The rules of a run, loaded only if they must run. Loading is half of a run from the cache."""

import hashlib
import json
from typing import TYPE_CHECKING

from cpprewrite.engine.cache.tables import CacheFile
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.rules.installed import entry_points, installed_sources
from cpprewrite.resources import bundled

if TYPE_CHECKING:
    from cpprewrite.engine.rules.codemod import Codemod


class RuleSet:
    """The rules that `settings` select. A fault in them or in their settings is raised at once.

    `fingerprint` is a digest of every rule, profile and template that `settings` can reach.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._classes: list[type[Codemod]] | None = None
        # Code from elsewhere can fail to load, or name its rules, by what no digest covers.
        has_others = settings.plugins or entry_points()
        self.names = self._loaded_names() if has_others else []
        self.fingerprint = self._fingerprint()
        if not has_others:
            self.names = self._remembered_names()

    def load(self) -> "list[type[Codemod]]":
        from cpprewrite.engine.rules.registry import selected_rules

        if self._classes is None:
            self._classes = selected_rules(self._settings)
        return self._classes

    def _loaded_names(self) -> list[str]:
        return [rule.name for rule in self.load()]

    def _remembered_names(self) -> list[str]:
        """The names that an earlier run loaded, which also shows that the settings are valid."""
        file = CacheFile(["rules", self.fingerprint], 1, enabled=self._settings.cache)
        (table,) = file.tables
        if not table.get("names"):
            table.put("names", json.dumps(self._loaded_names()))
            file.save()
        names: list[str] = json.loads(table.get("names"))
        return names

    def _fingerprint(self) -> str:
        settings = self._settings
        tables: list[object] = [self.names, settings.select, settings.ignore, settings.patterns]
        tables += [settings.profile_additions, settings.memory, settings.data_model]
        tables += [settings.bounds, settings.templates]
        digest = hashlib.sha256(json.dumps(tables, sort_keys=True, default=repr).encode())
        files = [*installed_sources(), *settings.plugins]
        for folder in filter(None, (bundled("codemods"), bundled("templates"), settings.templates)):
            files += sorted(
                p for p in folder.rglob("*") if p.suffix in (".py", ".j2", ".toml") and p.is_file()
            )
        for path in files:
            digest.update(repr((path.name, hashlib.sha256(path.read_bytes()).digest())).encode())
        return digest.hexdigest()

"""Finds the codemods, and picks those that a run selects."""

import importlib.util
import sys
from functools import cache
from pathlib import Path

from cpprewrite.engine.codemod import Codemod
from cpprewrite.engine.settings import Settings
from cpprewrite.errors import CppRewriteError
from cpprewrite.resources import bundled


@cache
def _rules_in(path: Path) -> list[type[Codemod]]:
    name = f"cpprewrite_codemod_{path.stem}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return [
        rule
        for rule in vars(module).values()
        if isinstance(rule, type) and issubclass(rule, Codemod) and rule.__module__ == name
    ]


def available_rules(settings: Settings) -> list[type[Codemod]]:
    rules = [rule for path in sorted(bundled("codemods").glob("*.py")) for rule in _rules_in(path)]
    return sorted(rules, key=lambda rule: (not rule.default, rule.group, rule.name))


def selected_rules(settings: Settings) -> list[type[Codemod]]:
    rules = available_rules(settings)
    known = {"all"} | {rule.name for rule in rules} | {rule.group for rule in rules}
    for name in (*settings.select, *settings.ignore):
        if name not in known:
            raise CppRewriteError(f"unknown rule or group '{name}'; `cpprewrite rules` lists them")

    def named(rule: type[Codemod], names: tuple[str, ...]) -> bool:
        return bool({"all", rule.name, rule.group}.intersection(names))

    return [
        rule
        for rule in rules
        if (named(rule, settings.select) if settings.select else rule.default)
        and not named(rule, settings.ignore)
    ]

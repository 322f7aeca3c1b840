"""Checks what a project adds: pattern rules, profile tables and templates."""

import difflib
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from cpprewrite.engine.config.replaced_templates import SUCCESSORS
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.rules.pattern_rules import check_regex, pattern_rules, unknown_key
from cpprewrite.errors import CppRewriteError
from cpprewrite.resources import bundled
from cpprewrite.templating import FILTERS

# Tables whose keys are the project's own names, with an example of a value.
_OPEN_TABLES = {"aliases": "", "types": "", "results": [""]}
# Keys of earlier profiles that nothing reads now. A config that has them still opens.
_RETIRED_LISTS = {
    "names": "processors tables scrambling indices ranks vector_widths tiles outer_axes "
    "sides heads axis_or_extent element_strides features batches positions vector_strides",
    "operators": "sequence image grouped vector matrix",
    "checks": "helpers",
}
_RETIRED = {table: {key: [""] for key in keys.split()} for table, keys in _RETIRED_LISTS.items()}
# For a project's own codemods: nothing in it is checked.
_FREE_TABLE = "custom"


def check_extensions(settings: Settings) -> None:
    """Checks the patterns, profile additions and templates before any source is read."""
    pattern_rules(settings.patterns)
    try:
        _check_profile_additions(settings.profile_additions)
    except CppRewriteError as error:
        raise CppRewriteError(f"profile-additions: {error}") from error
    if settings.templates:
        _check_templates(settings.templates)
    for table in settings.patterns:
        name = f"{table.get('template')}.j2"
        if "template" in table and not (
            settings.templates and (settings.templates / name).is_file()
        ):
            raise CppRewriteError(f"pattern '{table['name']}': the templates folder has no {name}")


@cache
def _bundled_profiles() -> list[dict[str, Any]]:
    paths = sorted(bundled("templates").glob("*/profile.toml"))
    return [tomllib.loads(path.read_text("utf-8")) for path in paths]


def _check_profile_additions(additions: Mapping[str, Any]) -> None:
    if not additions:
        return
    if not isinstance(additions, Mapping):
        raise CppRewriteError("it must be a table")
    models = [{k: v for k, v in p.items() if k != "detect"} for p in _bundled_profiles()]
    _check_like(additions, [*models, _RETIRED, {_FREE_TABLE: {}}], "")


def _check_like(value: Any, models: list[Any], key: str) -> None:
    """Checks that `value` has the form that `key` has in the bundled profiles."""
    words = {dict: "a table", list: "a list", str: "a string", bool: "true or false"}
    form = dict if isinstance(value, Mapping) else type(value)
    alike = [model for model in models if type(model) is form]
    if not alike:
        raise CppRewriteError(f"{key} must be {words.get(type(models[0]), 'a number')}")
    if form is list:
        items = [item for model in alike for item in model] or [""]
        for item in value:
            if isinstance(items[0], str) and not isinstance(item, str):
                raise CppRewriteError(f"{key} must be a list of strings")
            _check_like(item, items, key)
            if isinstance(item, str):
                check_regex(key, item)
    elif form is dict and key != _FREE_TABLE:
        prefix = f"{key}." if key else ""
        for name, entry in value.items():
            inner = [model[name] for model in alike if name in model]
            if not inner and key in _OPEN_TABLES:
                inner = [_OPEN_TABLES[key]]
            if not inner:
                raise unknown_key(prefix + name, {prefix + k for model in alike for k in model})
            _check_like(entry, inner, prefix + name)


def _check_templates(folder: Path) -> None:
    if not folder.is_dir():
        raise CppRewriteError(f"templates: no such folder: {folder}")
    profiles = [each for each in bundled("templates").iterdir() if each.is_dir()]
    known = sorted(
        {p.relative_to(each).as_posix() for each in profiles for p in each.rglob("*.j2")}
    )
    for path in sorted(folder.rglob("*")):
        if path.is_symlink() and not path.resolve().is_relative_to(folder.resolve()):
            raise CppRewriteError(f"template {path.name}: a link that leaves the templates folder")
        # An override under a slightly wrong name would do nothing, silently.
        name = path.relative_to(folder).as_posix()
        close = difflib.get_close_matches(f"{name.rpartition('.j')[0] or name}.j2", known, 1, 0.9)
        if path.is_file() and close and name not in (*known, *SUCCESSORS):
            raise CppRewriteError(f"template {name} overrides nothing; name it {close[0]}")
        if path.suffix == ".j2" and path.is_file():
            _check_template(path.name, path.read_bytes())


@cache
def _check_template(name: str, source: bytes) -> None:
    from jinja2 import Environment, TemplateSyntaxError

    environment = Environment()
    environment.filters.update(FILTERS)
    try:
        environment.compile(source.decode(), raw=True)
    except TemplateSyntaxError as error:
        raise CppRewriteError(f"template {name}, line {error.lineno}: {error.message}") from error
    except UnicodeDecodeError as error:
        raise CppRewriteError(f"template {name}: save it as UTF-8") from error

"""Before-and-after checks for a codemod's tests. They need no build and no particular runner."""

import difflib
import re
import tempfile
import textwrap
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from cpprewrite.engine.analysis.analysis import Analysis
from cpprewrite.engine.config.loading import load_settings
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.fixing.rewriting import rewrite
from cpprewrite.engine.results import Finding
from cpprewrite.engine.rules.codemod import Codemod
from cpprewrite.engine.rules.registry import available_rules, registered

__all__ = ["assert_example", "assert_rewrites", "assert_unchanged", "findings"]

# A codemod's class, a rule's name, or the text of one pattern table.
Rule = type[Codemod] | str
# One file's text, or the text of each path.
Source = str | Mapping[str, str]

_ONLY_FILE = "example.cu"
_EXAMPLE = re.compile(r"^(Before|After):\n\n((?:(?: {4}.*)?(?:\n|\Z))+)", re.MULTILINE)


def findings(rule: Rule, source: Source, **config: Any) -> list[Finding]:
    """What `rule` reports. `config` takes the config file's keys, with `_` for `-`."""
    with _tree(rule, source, config) as settings:
        return _parsed(settings).report().findings


def assert_rewrites(
    rule: Rule, before: Source, after: Source, *, fix: str | None = None, **config: Any
) -> None:
    """Checks that the fixes turn `before` into `after`, and that a second run changes nothing.

    The result must parse, and be the same with CRLF line ends. `fix` is the safety that every fix
    must have. A file that `after` leaves out must not change.
    """
    __tracebackhide__ = True
    files, expected = _files(before), _files(before) | _files(after)
    with _tree(rule, files, config) as settings:
        actual = files | _rewritten(settings, fix)
    _compare(expected, actual, "the result differs")
    with _tree(rule, actual, config) as settings:
        _compare(actual, actual | _rewritten(settings), "a second run changes the result")
    with _tree(rule, files, config, newline="\r\n") as settings:
        changed = {path: text for path, text in _rewritten(settings).items() if path in files}
    crlf = {
        path: actual[path].replace("\n", "\r\n") for path in files if actual[path] != files[path]
    }
    _compare(crlf, changed, "the result differs with CRLF line ends")


def assert_unchanged(rule: Rule, source: Source, **config: Any) -> None:
    """Checks that `rule` reports nothing."""
    __tracebackhide__ = True
    if found := findings(rule, source, **config):
        lines = (f"{finding.path}:{finding.line}: {finding.message}" for finding in found)
        raise AssertionError("\n".join(["the rule reports:", *lines]))


def assert_example(rule: Rule, **config: Any) -> None:
    """Checks each pair of indented `Before:` and `After:` blocks in the rule's docstring."""
    __tracebackhide__ = True
    with _tree(rule, {}, config) as settings:
        doc = next(r.doc() for r in available_rules(settings) if r.name in settings.select)
    blocks = _EXAMPLE.findall(doc)
    if not blocks or [title for title, _ in blocks] != ["Before", "After"] * (len(blocks) // 2):
        raise AssertionError("the docstring has no pair of `Before:` and `After:` blocks")
    for (_, before), (_, after) in zip(blocks[::2], blocks[1::2], strict=True):
        assert_rewrites(rule, before, after, **config)


def _files(source: Source) -> dict[str, str]:
    texts = {_ONLY_FILE: source} if isinstance(source, str) else source
    return {path: textwrap.dedent(text).strip("\n") + "\n" for path, text in texts.items()}


@contextmanager
def _tree(
    rule: Rule, source: Source, config: Mapping[str, Any], newline: str = "\n"
) -> Iterator[Settings]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for path, text in _files(source).items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text, "utf-8", "surrogateescape", newline)
        # So that no config above the temporary folder is found.
        (root / "cpprewrite.toml").touch()
        defaults: dict[str, Any] = {
            "fixes": "all",
            "jobs": 1,
            "cache": False,
            "format_edits": False,
        }
        settings = load_settings(root=root, **defaults | dict(config))
        if not isinstance(rule, str):
            with registered(rule):
                yield replace(settings, select=(rule.name,))
        elif "=" in rule:
            table = tomllib.loads(rule)
            table = table["patterns"][0] if "patterns" in table else table
            yield replace(settings, select=(table.get("name", ""),), patterns=(table,))
        else:
            yield replace(settings, select=(rule,))


def _parsed(settings: Settings) -> Analysis:
    __tracebackhide__ = True
    analysis = Analysis(settings)
    for span in analysis.report().unparsed:
        reason = span.reason or "does not parse, so no rule sees it"
        raise AssertionError(f"{span.path}:{span.line}: {reason}")
    return analysis


def _rewritten(settings: Settings, safety: str | None = None) -> dict[str, str]:
    __tracebackhide__ = True
    result = rewrite(_parsed(settings))
    for withdrawn in result.withdrawn:
        raise AssertionError(f"a fix was withdrawn: {withdrawn.reason}")
    for applied in result.applied:
        if safety not in (None, applied.fix.safety):
            raise AssertionError(
                f"a fix is {applied.fix.safety}, not {safety}: {applied.fix.summary}"
            )
    return {c.path: c.after.decode(errors="surrogateescape") for c in result.changes}


def _compare(expected: Mapping[str, str], actual: Mapping[str, str], problem: str) -> None:
    __tracebackhide__ = True
    lines = [
        line
        for path in sorted({*expected, *actual})
        for line in difflib.unified_diff(
            expected.get(path, "").splitlines(keepends=True),
            actual.get(path, "").splitlines(keepends=True),
            f"{path} (expected)",
            f"{path} (actual)",
        )
    ]
    if lines:
        raise AssertionError(f"{problem}:\n{''.join(lines)}")

"""Says which module, or which set of owners, a file belongs to."""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from cpprewrite.engine.config.globs import Globs
from cpprewrite.errors import CppRewriteError
from cpprewrite.vcs.git import Repository

# In the order in which GitHub looks.
_CODEOWNERS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")


class Module(NamedTuple):
    """A folder's path, or else a name that a person gave, which is never merged with another."""

    name: str
    is_folder: bool


ModuleOf = Callable[[str], Module]


def by_module(named: Mapping[str, Sequence[str]]) -> ModuleOf:
    """Maps a file to the first named module whose globs match, or else to its folder."""
    specs = {name: Globs(globs) for name, globs in named.items()}

    @cache
    def module_of(path: str) -> Module:
        name = next((name for name, spec in specs.items() if spec.matches(path)), None)
        return Module(posixpath.dirname(path), True) if name is None else Module(name, False)

    return module_of


def read_codeowners(repository: Repository, commit: str) -> str:
    for path in _CODEOWNERS:
        if (text := repository.find("cat-file", "blob", f"{commit}:{path}")) is not None:
            return text.removeprefix("\ufeff")
    raise CppRewriteError(f"--by owners needs a committed {', '.join(_CODEOWNERS[:2])} or {path}")


def by_owners(codeowners: str, prefix: str = "") -> ModuleOf:
    """Maps a file to its owners, by the last CODEOWNERS rule that matches.

    `prefix` leads from the repository's top to the root.
    """
    rules = []
    for line in codeowners.splitlines():
        words = re.findall(r"(?:\\.|\S)+", re.sub(r"(^|\s)#.*", "", line))
        # CODEOWNERS has neither negation nor ranges; in GitLab's, a bracket opens a section.
        if words and not words[0].startswith(("!", "[", "^[")):
            owners = sorted({owner.lower() for owner in words[1:]})
            rules.append((_owner_pattern(words[0]), " ".join(owners)))

    @cache
    def module_of(path: str) -> Module:
        owners = (owners for pattern, owners in reversed(rules) if pattern.fullmatch(prefix + path))
        return Module(next(owners, "") or "unowned", False)

    return module_of


def _owner_pattern(glob: str) -> re.Pattern[str]:
    """A CODEOWNERS glob as a regular expression.

    Unlike in .gitignore, `docs/*` does not reach into the folders of `docs`.
    """
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    tokens = re.findall(r"\*\*/?|\\?.", glob.strip("/"))
    body = "".join(wildcards.get(token) or re.escape(token[-1]) for token in tokens)
    anywhere = "" if "/" in glob.rstrip("/") else "(?:.*/)?"
    below = "/.*" if glob.endswith("/") else "" if glob.endswith("/*") else "(?:/.*)?"
    return re.compile(anywhere + body + below if body else ".*", re.DOTALL)

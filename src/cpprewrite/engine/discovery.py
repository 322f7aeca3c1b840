"""Lists the source files under the root, and those among them to report on."""

import os
from pathlib import Path

from cpprewrite.engine.settings import Settings
from cpprewrite.errors import CppRewriteError
from cpprewrite.syntax.tree import SOURCE_SUFFIXES


def source_files(root: Path) -> list[str]:
    found = []
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        prefix = Path(folder).relative_to(root)
        found += [(prefix / name).as_posix() for name in names if name.endswith(SOURCE_SUFFIXES)]
    return sorted(found)


def target_files(settings: Settings, sources: list[str]) -> list[str]:
    prefixes = []
    for path in settings.paths or (settings.root,):
        if not path.exists():
            raise CppRewriteError(f"no such file or folder: {path}")
        if not path.is_relative_to(settings.root):
            raise CppRewriteError(f"{path} is outside the root {settings.root}; pass --root")
        prefixes.append(path.relative_to(settings.root).as_posix() + "/")
    return [p for p in sources if "./" in prefixes or (p + "/").startswith(tuple(prefixes))]

"""The config file that `init` writes."""

from pathlib import Path

from cpprewrite.engine.config.discovery import SourceTree
from cpprewrite.engine.config.loading import CONFIG_NAME, FORMAT_VERSION, find_config
from cpprewrite.engine.config.settings import Settings
from cpprewrite.errors import CppRewriteError
from cpprewrite.semantics.project.profile import Profile, profile_names

_TEXT = """\
# cpprewrite knows the declarations under this file's folder. Paths below start there.
version = {version}

# Whose macros and size APIs the code uses: {profiles}.
profile = "{profile}"

# Rules or groups, as `cpprewrite rules` lists them.
select = ["overflow"]
# ignore = ["loop-counter"]

# "all" also makes the fixes that need review, such as a change to an exported signature.
# fixes = "safe"

# Globs as in .gitignore. Third-party and generated files are left out already.
# include = ["src/", "include/"]
# exclude = ["tests/"]

# Files that no fix may edit, such as a published interface.
# frozen = ["include/public/"]

# Findings to pass over, so that only new ones fail. `cpprewrite baseline` writes the file.
# baseline = "cpprewrite-baseline.json"

# With compiler flags, every fix is verified. A compile_commands.json is found without this.
# compile-flags = ["-std=c++17", "-Iinclude"]
"""


def write_starter_config(folder: Path, profile: str | None) -> tuple[Path, str]:
    """Returns the new file and its profile."""
    if not folder.is_dir():
        raise CppRewriteError(f"the root is not a folder: {folder}")
    root = folder.resolve()
    if (present := find_config(root)) and present.parent == root:
        raise CppRewriteError(f"{folder / present.name} already holds a config; edit that")
    name = Profile(profile or SourceTree(Settings(root)).detected_profile()).name
    with (folder / CONFIG_NAME).open("x", encoding="utf-8") as stream:
        known = ", ".join(profile_names())
        stream.write(_TEXT.format(version=FORMAT_VERSION, profiles=known, profile=name))
    return folder / CONFIG_NAME, name

"""The config file that `init` writes."""

import json
from pathlib import Path

from cpprewrite.engine.config.discovery import SourceTree
from cpprewrite.engine.config.loading import CONFIG_NAME, FORMAT_VERSION, find_config
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.config.survey import survey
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

# Files that no fix may edit, such as a published interface. Without this, a signature in a header
# changes only in a fix that needs review.
# frozen = {frozen}

# Findings to pass over, so that only new ones fail. `cpprewrite baseline` writes the file.
# baseline = "cpprewrite-baseline.json"

# With compiler flags, every fix is verified. A compile_commands.json is found without this.
# compile-flags = ["-std=c++17", "-Iinclude"]

# How fixes are written, as most of the tree does it. Correct what is wrong. With "" or 0, each
# file's own habit is followed. Other keys go above this table.
[profile-additions.style]
# The project's own name for int64_t.
index_type = "{habits.index_type}"
# static_cast, c or functional.
casts = "{habits.casts}"
line_length = {habits.line_length}
"""
_CHECK_MACRO = """
# The macro that fixes check sizes with. It must fail in release builds too.
[profile-additions.checks]
macros = ["{}"]
"""


def write_starter_config(folder: Path, profile: str | None) -> tuple[Path, str]:
    """Writes a first config in `folder`. Returns the new file and its profile's name."""
    if not folder.is_dir():
        raise CppRewriteError(f"the root is not a folder: {folder}")
    root = folder.resolve()
    if (present := find_config(root)) and present.parent == root:
        raise CppRewriteError(f"{folder / present.name} already holds a config; edit that")
    tree = SourceTree(Settings(root))
    chosen = Profile(profile or tree.detected_profile())
    left_out = tree.left_out(())
    habits = survey(root, [path for path in tree.files if path not in left_out], chosen)
    text = _TEXT.format(
        version=FORMAT_VERSION,
        profiles=", ".join(profile_names()),
        profile=chosen.name,
        frozen=json.dumps(habits.public_folders or ["include/public/"]),
        habits=habits,
    )
    with (folder / CONFIG_NAME).open("x", encoding="utf-8") as stream:
        stream.write(text + _CHECK_MACRO.format(habits.check_macro) * bool(habits.check_macro))
    return folder / CONFIG_NAME, chosen.name

"""Detects a tree's profile, unless the files that decide it are as they were."""

import json
from collections.abc import Mapping

from cpprewrite.engine.cache.tables import CacheFile, digest
from cpprewrite.engine.config.discovery import SourceTree


def detected_profile(tree: SourceTree, stamps: Mapping[str, str], file: CacheFile) -> str:
    (table,) = file.tables
    sample = {path: stamps[path] for path in tree.profile_sample}
    state = digest(json.dumps(sample))
    earlier, _, name = table.get("profile").partition(" ")
    if earlier != state:
        name = tree.detected_profile()
        if all(sample.values()):
            table.put("profile", f"{state} {name}")
            file.save()
    return name

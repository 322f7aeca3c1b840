"""Phrases that the messages of `apply` and `split` share."""

from collections.abc import Collection


def first_few(paths: Collection[str]) -> str:
    return ", ".join(sorted(paths)[:3]) + f" and {len(paths) - 3} more" * (len(paths) > 3)

"""Finds the entries of the config's `[bounds]` that cannot apply to anything in the tree."""

from collections.abc import Iterable, Iterator

from cpprewrite.engine.cache.index import TreeIndex


def unmatched_bounds(keys: Iterable[str], index: TreeIndex) -> Iterator[str]:
    """A warning for each key that matches nothing."""
    for key in keys:
        if why := _mismatch(key, index):
            yield f"`{key}` in [bounds] matches nothing: {why}"


def _mismatch(key: str, index: TreeIndex) -> str:
    *scopes, name = key.split("::")
    if len(scopes) > 1 or not all(word.isidentifier() for word in (*scopes, name)):
        return "a key is a name, or `Class::member`"
    if not index.files_mentioning(name):
        return f"the tree has no `{name}`"
    owners = {symbol.owner for symbol in index.symbols(name) if symbol.kind == "field"}
    if not scopes or scopes[0] in owners:
        return ""
    others = ", ".join(f"`{owner}`" for owner in sorted(owners - {""})[:3])
    return f"no class `{scopes[0]}` declares a member `{name}`" + f"; try {others}" * bool(others)

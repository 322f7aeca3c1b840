"""Renders a profile's jinja2 templates. A project may override them, so they run in a sandbox."""

import re
import textwrap
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from cpprewrite.errors import CppRewriteError
from cpprewrite.syntax.shapes import one_line

if TYPE_CHECKING:
    from jinja2 import Environment


class Templates(Protocol):
    """Anything with template folders, such as a profile. The first to have a name wins."""

    template_folders: list[Path]


def c_string(text: str) -> str:
    """`text` as a C++ string literal."""
    escaped = re.sub(r'[\\"]|\?(?=\?)', r"\\\g<0>", one_line(text))
    return f'"{escaped}"'


def c_strings(text: str, width: int) -> str:
    """`text` as adjacent string literals, each on a line of at most `width` columns."""
    pieces = textwrap.wrap(one_line(text), max(width - 3, 20), break_long_words=False)
    spaced = [c_string(piece)[:-1] + ' "' for piece in pieces[:-1]]
    return "\n".join([*spaced, *map(c_string, pieces[-1:])])


def call(name: str, arguments: list[object], width: int) -> str:
    """Formats a call: on one line if it fits with a semicolon, else one argument a line."""
    texts = list(map(str, arguments))
    joined = f"{name}({', '.join(texts)})"
    if len(joined) < width and "\n" not in joined:
        return joined
    return f"{name}(" + ",\n".join(texts).replace("\n", "\n " + " " * len(name)) + ")"


def filled(parts: list[str], width: int) -> str:
    """Joins the parts into lines of at most `width`, with room for a closing `);`."""
    lines = [""]
    for part in parts:
        if lines[-1] and len(lines[-1]) + len(part) + 3 > width:
            lines.append("")
        lines[-1] += " " * bool(lines[-1]) + part
    return "\n".join(lines)


def folder_of(profile: Templates, template: str) -> Path | None:
    """The folder whose `TEMPLATE.j2` is used."""
    return next((f for f in profile.template_folders if (f / f"{template}.j2").is_file()), None)


def format_text(text: str) -> str:
    """`text` as a part of a printf format."""
    return text.replace("%", "%%")


FILTERS = {each.__name__: each for each in (c_string, c_strings, call, filled, format_text)}


@cache
def _environment(folders: tuple[Path, ...]) -> "Environment":
    # Imported late: a run that is answered from the cache renders nothing.
    from jinja2 import FileSystemLoader, StrictUndefined
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    environment = ImmutableSandboxedEnvironment(
        loader=FileSystemLoader(folders),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(FILTERS)
    return environment


def render(profile: Templates, template: str, /, **values: object) -> str:
    """Renders `TEMPLATE.j2` from the project's folder, else the profile's, else the default's."""
    environment = _environment(tuple(profile.template_folders))
    try:
        return environment.get_template(f"{template}.j2").render(values)
    except Exception as error:  # A user's template can raise anything.
        raise CppRewriteError(f"template {template}.j2: {one_line(str(error))}") from error

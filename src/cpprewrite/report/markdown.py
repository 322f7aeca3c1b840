"""Escapes text for GitHub's Markdown."""

import re


def one_line(text: str) -> str:
    return " ".join(text.split()).encode(errors="replace").decode()


def code(text: str) -> str:
    """`text` as a code span, which nothing in it can end."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{one_line(text)}{padding}{fence}"


def prose(text: str) -> str:
    """Escapes a message but for its code spans, so it makes no markup, mention or reference."""
    pieces = re.split(r"(`[^`]+`)", one_line(text))
    for index in range(0, len(pieces), 2):
        plain = re.sub(r"[\\`*<>\[\]|~&$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", pieces[index])
        pieces[index] = re.sub(r"[@#](?=\w)", "\\g<0>\u2060", plain)
    return "".join(pieces)


def table_row(*cells: str) -> str:
    """A table row. Bars are escaped, since one ends a cell even inside a code span."""
    return "| " + " | ".join(re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in cells) + " |"

"""Colour, and text that is safe to print. Plain escapes: a styling library is too slow here."""

import re

BOLD, DIM, RED, GREEN, YELLOW, CYAN = "1", "2", "31", "32", "33", "36"

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def painted(text: str, style: str) -> str:
    return f"\x1b[{style}m{text}\x1b[0m"


def printable(text: str) -> str:
    """`text` as one line of the same length, in valid UTF-8 that cannot steer a terminal."""
    return text if text.isprintable() else _CONTROL.sub("\ufffd", text)

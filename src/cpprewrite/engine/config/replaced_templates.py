"""Templates that a project may have overridden, and that nothing reads now."""

from collections.abc import Iterator
from pathlib import Path

# None can stand in for its successor, which gets other values.
SUCCESSORS = {
    "report.html.j2": "review/page.html.j2",
    "report.js.j2": "review/page.js.j2",
    "dispatch.j2": "dispatch.h.j2",
}


def override_warnings(folder: Path | None) -> Iterator[str]:
    for name, successor in SUCCESSORS.items():
        if folder and (folder / name).exists():
            yield (
                f"{folder / name} is not used: it was written for an earlier release. "
                f"Make your changes in a copy of the bundled {successor}"
            )

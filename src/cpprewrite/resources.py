"""Where the bundled codemods and templates are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def bundled(folder: str) -> Path:
    """The wheel holds `folder` inside the package; a checkout holds it beside `src`."""
    return PACKAGE / folder if (PACKAGE / folder).is_dir() else PACKAGE.parents[1] / folder

"""Where the bundled codemods and templates are."""

from pathlib import Path


def bundled(folder: str) -> Path:
    """The wheel holds `folder` inside the package; a checkout holds it beside `src`."""
    package = Path(__file__).resolve().parent
    return package / folder if (package / folder).is_dir() else package.parents[1] / folder

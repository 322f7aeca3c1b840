from enum import StrEnum
from typing import Annotated

import typer

from cpprewrite.cli.console import start_analysis, write_result
from cpprewrite.cli.options import with_settings
from cpprewrite.engine.config.settings import Settings
from cpprewrite.report.operators import operators_json


class Format(StrEnum):
    json = "json"


@with_settings()
def operators(
    settings: Settings,
    format: Annotated[Format, typer.Option(help="How to write the table.")] = Format.json,
) -> None:
    """Say which operators break, and at what shape."""
    write_result(operators_json(start_analysis(settings).operators()))

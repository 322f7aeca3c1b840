"""What a codemod is written with. The bundled codemods use nothing else."""

from cpprewrite.engine.codemod import Codemod, on
from cpprewrite.engine.results import Related
from cpprewrite.rewrite.constants import NamedConstants
from cpprewrite.rewrite.fix import CannotFix, Fix, FixBuilder
from cpprewrite.semantics.facts import Facts
from cpprewrite.semantics.members import Record
from cpprewrite.semantics.scopes import Variable
from cpprewrite.semantics.symbols import Symbol
from cpprewrite.semantics.types import Type
from cpprewrite.syntax import matchers, shapes
from cpprewrite.syntax.comments import commented_code
from cpprewrite.syntax.tree import Node, SourceFile

__all__ = [
    "CannotFix",
    "Codemod",
    "Facts",
    "Fix",
    "FixBuilder",
    "NamedConstants",
    "Node",
    "Record",
    "Related",
    "SourceFile",
    "Symbol",
    "Type",
    "Variable",
    "commented_code",
    "matchers",
    "on",
    "shapes",
]

"""What a codemod is written with. The bundled codemods use nothing else."""

from cpprewrite.engine.codemod import Codemod, on
from cpprewrite.engine.hazards import OverflowCodemod
from cpprewrite.engine.results import Related
from cpprewrite.rewrite.cccl import Cccl3Migration
from cpprewrite.rewrite.constants import NamedConstants
from cpprewrite.rewrite.fix import CannotFix, Fix, FixBuilder
from cpprewrite.rewrite.sign_checks import SignChecks
from cpprewrite.rewrite.substitution import has_effects, substitute
from cpprewrite.semantics.facts import Facts
from cpprewrite.semantics.flow import To
from cpprewrite.semantics.launches import Axis, Launch
from cpprewrite.semantics.members import Record
from cpprewrite.semantics.precision import Precisions
from cpprewrite.semantics.ranges import Ranges
from cpprewrite.semantics.scopes import Variable
from cpprewrite.semantics.signs import Signs
from cpprewrite.semantics.symbols import Symbol
from cpprewrite.semantics.types import Type
from cpprewrite.syntax import matchers, shapes
from cpprewrite.syntax.comments import commented_code
from cpprewrite.syntax.patterns import pattern
from cpprewrite.syntax.tree import Node, SourceFile

__all__ = [
    "Axis",
    "CannotFix",
    "Cccl3Migration",
    "Codemod",
    "Facts",
    "Fix",
    "FixBuilder",
    "Launch",
    "NamedConstants",
    "Node",
    "OverflowCodemod",
    "Precisions",
    "Ranges",
    "Record",
    "Related",
    "SignChecks",
    "Signs",
    "SourceFile",
    "Symbol",
    "To",
    "Type",
    "Variable",
    "commented_code",
    "has_effects",
    "matchers",
    "on",
    "pattern",
    "shapes",
    "substitute",
]

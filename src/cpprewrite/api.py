"""What a codemod is written with. The bundled codemods use nothing else.

docs/codemod-api.md lists the members of these names that later releases keep.
"""

from cpprewrite.engine.codemod import Codemod, on
from cpprewrite.engine.hazards import OverflowCodemod
from cpprewrite.engine.results import Related
from cpprewrite.errors import CppRewriteError
from cpprewrite.rewrite.constants import NamedConstants
from cpprewrite.rewrite.fix import CannotFix, Fix, FixBuilder
from cpprewrite.rewrite.sign_checks import SignChecks
from cpprewrite.rewrite.substitution import has_effects, splice, substitute
from cpprewrite.semantics.facts import Facts
from cpprewrite.semantics.flow import To
from cpprewrite.semantics.launches import Axis, Launch
from cpprewrite.semantics.members import Record
from cpprewrite.semantics.precision import Precisions
from cpprewrite.semantics.profile import Profile
from cpprewrite.semantics.scopes import Variable
from cpprewrite.semantics.signs import Signs
from cpprewrite.semantics.symbols import Symbol
from cpprewrite.semantics.types import Type
from cpprewrite.syntax import layout, matchers, shapes
from cpprewrite.syntax.masking import Directive
from cpprewrite.syntax.patterns import pattern
from cpprewrite.syntax.tree import Node, SourceFile, parse_expression

__all__ = [
    "Axis",
    "CannotFix",
    "Codemod",
    "CppRewriteError",
    "Directive",
    "Facts",
    "Fix",
    "FixBuilder",
    "Launch",
    "NamedConstants",
    "Node",
    "OverflowCodemod",
    "Precisions",
    "Profile",
    "Record",
    "Related",
    "SignChecks",
    "Signs",
    "SourceFile",
    "Symbol",
    "To",
    "Type",
    "Variable",
    "has_effects",
    "layout",
    "matchers",
    "on",
    "parse_expression",
    "pattern",
    "shapes",
    "splice",
    "substitute",
]

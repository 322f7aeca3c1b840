"""What a codemod is written with. The bundled codemods use nothing else.

docs/codemod-api.md lists the members of these names that later releases keep.
"""

from cpprewrite.engine.results import Related
from cpprewrite.engine.rules.codemod import Codemod, on
from cpprewrite.engine.rules.hazards import OverflowCodemod
from cpprewrite.errors import CppRewriteError
from cpprewrite.rewrite.checks.sign_checks import SignChecks
from cpprewrite.rewrite.constants.naming import NamedConstants
from cpprewrite.rewrite.edits.fix import CannotFix, Fix, FixBuilder
from cpprewrite.rewrite.edits.substitution import has_effects, splice, substitute
from cpprewrite.semantics.codecheck.members import Record
from cpprewrite.semantics.codecheck.precision import Precisions
from cpprewrite.semantics.codecheck.signs import Signs
from cpprewrite.semantics.graph.destinations import To
from cpprewrite.semantics.graph.launches import Axis, Launch
from cpprewrite.semantics.hazards.findings import Hazard
from cpprewrite.semantics.hazards.judging import Fault
from cpprewrite.semantics.project.profile import Profile
from cpprewrite.semantics.project.symbols import Symbol
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.scopes import Variable
from cpprewrite.semantics.typesys.types import Type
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
    "Fault",
    "Fix",
    "FixBuilder",
    "Hazard",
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

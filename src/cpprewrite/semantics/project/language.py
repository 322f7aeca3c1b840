"""Whether a C compiler may read a piece of code."""

from cpprewrite.semantics.project.view import ProjectView
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import Node

_ONLY_CPP = frozenset({"namespace_definition", "template_declaration", "class_specifier"})


def may_be_c(definition: Node, name: str, view: ProjectView) -> bool:
    """Whether a C compiler may read the definition of the function or struct `name`."""
    file = definition.file
    if not file.path.endswith(".h"):
        return file.path.endswith(".c")
    if any(node.kind in _ONLY_CPP for node in (definition, *definition.ancestors())):
        return False
    if "::" in definition.code or definition.enclosing(*shapes.CLASSES) or "&" in _head(definition):
        return False
    if any(d.name == "include" and "." not in d.argument for d in file.directives):
        return b"__cplusplus" in file.data
    return b"__cplusplus" in file.data or any(
        path.endswith(".c") for path in view.files_mentioning(name)
    )


def _head(definition: Node) -> str:
    return definition.code.partition("{")[0]

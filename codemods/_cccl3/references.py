"""Tells whether a spelled type is a reference, through aliases, macros and template parameters."""

import re
from collections.abc import Iterable, Iterator

from cpprewrite.api import Node, shapes

from .members import ProjectMembers, template_name
from .usage import CcclUsage

# The text of a type, at an offset of a file. None is a type that the compiler deduces.
Spelled = tuple[CcclUsage, int, str] | None

_DECORATION = re.compile(r"\b(?:const|volatile|typename|struct|class)\b|\.\.\.")
_INNERMOST_LIST = re.compile(r"<[^<>()]*>|\([^()]*\)")
_NEVER_REFERENCE = re.compile(
    r"(?:\b(?:decay|remove_(?:cv)?ref\w*?)(?:_t@|@::type)|(?:value|size|difference)_type)$"
)
_COMPUTED = re.compile(r"^decltype@|_t@$|@::\w+$|reference$")


class References:
    def __init__(self, members: ProjectMembers) -> None:
        self._members = members
        self._seen: set[Spelled] = set()

    def is_reference(self, spelled: Spelled) -> bool | None:
        """True if the project makes it one anywhere, and None if that cannot be ruled out."""
        if spelled is None:
            return None
        if spelled in self._seen:
            return False
        self._seen.add(spelled)
        usage, offset, text = spelled
        outline, count = _DECORATION.sub("", text).replace(" ", "").strip(), 1
        while count:
            outline, count = _INNERMOST_LIST.subn("@", outline)
        if outline.endswith(("&", "*")) or _NEVER_REFERENCE.search(outline):
            return outline.endswith("&")
        *scopes, name = outline.rstrip("@").split("::")
        if not scopes and (given := self._arguments_for(usage, offset, name)) is not None:
            return self._any(given)
        meanings = list(self._definitions(usage, offset, name))
        is_dependent = bool(scopes) and self._arguments_for(usage, offset, scopes[0]) is not None
        if is_dependent or (_COMPUTED.search(outline) and (scopes or not meanings)):
            return None
        return self._any(meanings)

    def _any(self, spellings: Iterable[Spelled]) -> bool | None:
        verdicts = set(map(self.is_reference, spellings))
        return True if True in verdicts else None if None in verdicts else False

    def _definitions(self, usage: CcclUsage, offset: int, name: str) -> Iterator[Spelled]:
        if own := [(usage, at, text) for at, text in usage.aliases.get(name, ()) if at < offset]:
            yield own[-1]
            return
        for symbol in usage.facts.symbols(name, "alias", "macro"):
            for declaring in self._members.opened({symbol.path}):
                yield declaring, symbol.offset, symbol.type or symbol.value

    def _arguments_for(self, usage: CcclUsage, offset: int, name: str) -> list[Spelled] | None:
        """What the project gives the macro's or template's parameter `name`; None if it is none."""
        macro, parameters = usage.macro_at(offset)
        if name in parameters:
            return list(self._given(usage, macro, parameters.index(name), "("))
        for template in usage.file.node_at(offset).ancestors():
            for position, parameter in enumerate(shapes.template_parameters(template)):
                if shapes.template_parameter_name(parameter) == name:
                    return [
                        *self._given(usage, template_name(template), position, "<"),
                        *self._implied(usage, template, parameter),
                    ]
        return None

    def _implied(self, usage: CcclUsage, template: Node, parameter: Node) -> Iterator[Spelled]:
        """A parameter's default, and what the template's head deduces it from."""
        name, body = shapes.template_parameter_name(parameter), template.field("body")
        if default := parameter.field("default_type"):
            yield usage, default.start, default.code
        head = template.start, body.start if body else template.start
        if re.search(rf"\b{name}\s*&&", usage.code[slice(*head)]):
            yield None
        for word in re.compile(r"\w+").finditer(usage.code, *head):
            spans, _ = usage.arguments(word.end(), "<") or ([], 0)
            for position, span in enumerate(spans):
                if usage.code[slice(*span)] == name and usage.facts.symbols(word[0], "class"):
                    yield from self._given(usage, word[0], position, "<")

    def _given(self, usage: CcclUsage, owner: str, position: int, opener: str) -> Iterator[Spelled]:
        for user in self._members.opened(self._members.users(owner, usage.file) if owner else ()):
            for use in re.finditer(rf"\b{re.escape(owner)}\b", user.code):
                spans, _ = user.arguments(use.end(), opener) or ([], 0)
                yield from ((user, a, user.code[a:b]) for a, b in spans[position : position + 1])

"""Reads what one version of CCCL offers: its headers, macros, names and parameters."""

import ctypes
import pickle
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from clang import cindex
from clang.cindex import AccessSpecifier, Cursor
from clang.cindex import CursorKind as Kind

from cpprewrite.semantics.clang import adapter
from cpprewrite.semantics.clang.toolkit import find_toolkit

LIBRARIES = ("cub", "thrust", "cuda", "nv")
_CLASSES = (
    Kind.CLASS_DECL,
    Kind.STRUCT_DECL,
    Kind.UNION_DECL,
    Kind.CLASS_TEMPLATE,
    Kind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION,
)
_ALIASES = (Kind.TYPEDEF_DECL, Kind.TYPE_ALIAS_DECL, Kind.TYPE_ALIAS_TEMPLATE_DECL)
_FUNCTIONS = (Kind.FUNCTION_DECL, Kind.FUNCTION_TEMPLATE, Kind.CXX_METHOD, Kind.CONSTRUCTOR)
_TEMPLATE_PARAMETERS = (
    Kind.TEMPLATE_TYPE_PARAMETER,
    Kind.TEMPLATE_NON_TYPE_PARAMETER,
    Kind.TEMPLATE_TEMPLATE_PARAMETER,
)
_REFERENCES = (Kind.TEMPLATE_REF, Kind.TYPE_REF, Kind.OVERLOADED_DECL_REF)
_NAME = re.compile(r"[A-Za-z_]\w*|operator\W+")
_KEEP_GOING = 0x200
_MOST_ARGUMENTS = 32
CONSTRUCTOR = "operator{}"
# They need another compiler, another language mode, or a library that is not CCCL's.
_NOT_PARSED = re.compile(r"/(?:tbb|omp)/|cuda/experimental|\.(?:inl|py|txt|cmake|in)$")


class Overload(NamedTuple):
    """`counts` are the numbers of arguments that it takes; `last` names its last parameter."""

    counts: range
    last: str


@dataclass
class Entity:
    """All the declarations of one qualified name.

    `parameters` are a class or alias template's, as (name, type). `bases` are the classes whose
    members it surely has, and `sources` all that its bases or its definition mention.
    """

    kind: str = ""
    parameters: tuple[tuple[str, str], ...] = ()
    overloads: set[Overload] = field(default_factory=set)
    bases: set[str] = field(default_factory=set)
    sources: set[str] = field(default_factory=set)
    members: set[str] = field(default_factory=set)


@dataclass
class Surface:
    root: Path
    headers: set[str]
    macros: set[str]
    entities: dict[str, Entity]

    def members(self, name: str, through: str = "bases") -> set[str]:
        """With those that it inherits."""
        known = filter(None, map(self.entities.get, self.reached(name, through)))
        return {member for entity in known for member in entity.members}

    def reached(self, name: str, through: str) -> list[str]:
        names = [name]
        for each in names:
            further = set(getattr(self.entities.get(each, Entity()), through))
            if through == "sources" and f"{each}::type" in self.entities:
                further.add(f"{each}::type")
            names += sorted(further.difference(names))
        return names

    def is_in_namespace(self, name: str) -> bool:
        return "::" in name and self.entities[name.rpartition("::")[0]].kind == "namespace"

    def undeclared(self, names: list[str]) -> set[str]:
        """Asks the compiler, since using-declarations and inline namespaces also provide names."""
        probes = "".join(
            f"namespace probe{n} {{ using ::{name}; }}\n" for n, name in enumerate(names)
        )
        unit = _parse(self.root, self.headers, probes)
        first = len(_included(self.headers)) + 1
        return {
            names[problem.location.line - first]
            for problem in unit.diagnostics
            if problem.location.file and problem.location.file.name == "all.cu"
            if problem.location.line >= first and "refer to a namespace" not in problem.spelling
        }


def is_public(path: str) -> bool:
    """Of a header or a qualified name."""
    return not any(
        part.startswith("_") or part.endswith("detail") or part == "internal"
        for part in re.split(r"/|::", path)
    )


def read_surface(root: Path) -> Surface:
    """`root` holds cub/, thrust/ and cuda/. The result is kept beside them."""
    stored = root / "surface.pickle"
    if stored.exists() and stored.stat().st_mtime > Path(__file__).stat().st_mtime:
        return pickle.loads(stored.read_bytes())
    files = [path for name in LIBRARIES for path in (root / name).rglob("*") if path.is_file()]
    headers = {
        p.relative_to(root).as_posix() for p in files if p.suffix in ("", ".h", ".cuh", ".inl")
    }
    surface = Surface(root, headers, set(), {})
    for header in sorted(headers):
        text = re.sub(r"/\*.*?\*/", "", (root / header).read_text(errors="replace"), flags=re.S)
        last = dict(map(reversed, re.findall(r"^\s*#\s*(define|undef)\s+(\w+)", text, re.M)))
        surface.macros |= {name for name, verb in last.items() if verb == "define"}
    entities: dict[str, Entity] = defaultdict(Entity)
    unit = _parse(root, headers)
    if missing := [p for p in unit.diagnostics if p.severity >= cindex.Diagnostic.Fatal]:
        raise SystemExit(str(missing[0]))
    for cursor in unit.cursor.get_children():
        if cursor.kind == Kind.NAMESPACE and cursor.spelling in LIBRARIES:
            _collect(cursor, "", entities)
    surface.entities = dict(entities)
    stored.write_bytes(pickle.dumps(surface))
    return surface


def _included(headers: set[str]) -> list[str]:
    return sorted(h for h in headers if is_public(h) and not _NOT_PARSED.search(h))


def _parse(root: Path, headers: set[str], code: str = "") -> cindex.TranslationUnit:
    cindex.Config.libcxx_dir = None
    text = "".join(f"#include <{header}>\n" for header in _included(headers)) + code
    stand_ins = Path(adapter.__file__).with_name("cuda") / "optional"
    flags = [
        *("-xcuda", "-std=c++20", "-w", "-ferror-limit=0", "-fno-spell-checking"),
        *("--cuda-host-only", "--cuda-gpu-arch=sm_90", "-nocudalib"),
        *(f"--cuda-path={find_toolkit()}", f"-I{root}", f"-idirafter{stand_ins}"),
        "-DLIBCUDACXX_ENABLE_EXPERIMENTAL_MEMORY_RESOURCE",
    ]
    options = _KEEP_GOING | cindex.TranslationUnit.PARSE_SKIP_FUNCTION_BODIES
    return cindex.TranslationUnit.from_source("all.cu", flags, [("all.cu", text)], options)


def _is_transparent(cursor: Cursor) -> bool:
    """Whether what it declares belongs to the scope around it."""
    if cursor.kind == Kind.NAMESPACE:
        is_inline = cindex.conf.lib.clang_Cursor_isInlineNamespace
        is_inline.argtypes, is_inline.restype = [Cursor], ctypes.c_uint
        return not cursor.spelling or bool(is_inline(cursor))
    if cursor.kind == Kind.ENUM_DECL:
        return not cursor.is_scoped_enum()
    return cursor.kind == Kind.LINKAGE_SPEC or (cursor.kind in _CLASSES and cursor.is_anonymous())


def _qualified(cursor: Cursor) -> str:
    parts = [cursor.spelling]
    while (cursor := cursor.semantic_parent) and cursor.kind != Kind.TRANSLATION_UNIT:
        parts += [] if _is_transparent(cursor) else [cursor.spelling]
    return "::".join(reversed(parts))


def _inherit(entity: Entity, cursor: Cursor) -> None:
    """From a base specifier or an alias. `trait<T>::type` does not have the members of `trait`."""
    if cursor.kind == Kind.TYPE_ALIAS_TEMPLATE_DECL:
        cursor = list(cursor.get_children())[-1]
    targets = (c.referenced for c in cursor.walk_preorder() if c.kind in _REFERENCES)
    names = [_qualified(target) for target in targets if target is not None]
    written = cursor.underlying_typedef_type if cursor.kind in _ALIASES else cursor.type
    entity.sources.update(names)
    if not re.search(r">::\w+$|^decltype|^_+\w+<", written.spelling):
        entity.bases.update(names[:1])


def _overload(parameters: list[Cursor]) -> Overload:
    parameters = [p for p in parameters if "enable_if" not in p.type.spelling or p.spelling]
    is_variadic = any(p.type.spelling.endswith("...") for p in parameters)
    has_default = [any(token.spelling == "=" for token in p.get_tokens()) for p in parameters]
    required = has_default.index(True) if any(has_default) else len(parameters) - is_variadic
    most = _MOST_ARGUMENTS if is_variadic else len(parameters)
    counts = range(required, most + 1)
    return Overload(counts, parameters[-1].spelling if parameters else "")


def _parameter(cursor: Cursor) -> tuple[str, str]:
    is_type = cursor.kind != Kind.TEMPLATE_NON_TYPE_PARAMETER
    return cursor.spelling, "typename" if is_type else cursor.type.spelling


def _collect(cursor: Cursor, scope: str, entities: dict[str, Entity]) -> None:
    try:
        kind = cursor.kind
    except ValueError:
        return
    if kind == Kind.CXX_BASE_SPECIFIER:
        _inherit(entities[scope], cursor)
    is_hidden = cursor.access_specifier in (AccessSpecifier.PRIVATE, AccessSpecifier.PROTECTED)
    if not kind.is_declaration() or kind in _TEMPLATE_PARAMETERS or is_hidden:
        return
    name, children = cursor.spelling, list(cursor.get_children())
    if kind == Kind.FRIEND_DECL or _is_transparent(cursor):
        for child in children:
            if kind != Kind.FRIEND_DECL or child.spelling.startswith("operator"):
                _collect(child, scope, entities)
        if kind != Kind.ENUM_DECL:
            return
    if kind in _FUNCTIONS and name.partition("<")[0] == scope.rpartition("::")[2]:
        name = CONSTRUCTOR
    if not _NAME.fullmatch(name) or kind == Kind.USING_DIRECTIVE:
        return
    is_inside = cursor.semantic_parent == cursor.lexical_parent or name.startswith("operator")
    if not is_inside and cursor.semantic_parent.kind in _CLASSES:
        return
    path = f"{scope}::{name}".removeprefix("::") if is_inside else _qualified(cursor)
    entities[path.rpartition("::")[0]].members.add(name)
    entity = entities[path]
    if kind in _FUNCTIONS:
        entity.kind = "function"
        entity.overloads.add(_overload([c for c in children if c.kind == Kind.PARM_DECL]))
        return
    is_scope = kind in (Kind.NAMESPACE, *_CLASSES, Kind.ENUM_DECL)
    entity.kind = "namespace" if kind == Kind.NAMESPACE else "other"
    if kind in (Kind.CLASS_TEMPLATE, Kind.TYPE_ALIAS_TEMPLATE_DECL):
        entity.parameters = tuple(_parameter(c) for c in children if c.kind in _TEMPLATE_PARAMETERS)
    if kind in _ALIASES:
        _inherit(entity, cursor)
    if kind == Kind.USING_DECLARATION and (target := cursor.get_definition()):
        count = cindex.conf.lib.clang_getNumOverloadedDecls(target)
        meant = (cindex.conf.lib.clang_getOverloadedDecl(target, n) for n in range(count))
        for each in meant:
            each._tu = cursor._tu
            entity.bases.add(_qualified(each))
        entity.sources |= entity.bases
    if is_scope and not _is_transparent(cursor):
        for child in children:
            _collect(child, path, entities)

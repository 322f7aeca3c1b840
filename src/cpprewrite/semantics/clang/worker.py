"""The one place that loads libclang. A script: a request on stdin, the answer on stdout."""

import ctypes
import json
import marshal
import os
import re
import sys
import tempfile
from collections import defaultdict
from glob import glob
from typing import Any

from clang import cindex
from clang.cindex import CursorKind, TypeKind

# Without it, one missing include silences all later warnings.
_KEEP_GOING = 0x200
_CONTINUE, _RECURSE = 1, 2
_DEPENDENT = re.compile(r"type-parameter-|<dependent type>|\btypename\b|\bauto\b|decltype|\(")
_FIXED_WIDTH = re.compile(r"(?:const )?(?:std::)?(u?int\d+_t|s?size_t|ptrdiff_t)")
_IMPLICIT_CALLS = (CursorKind.CONSTRUCTOR, CursorKind.CONVERSION_FUNCTION)
_FUNCTIONS = (CursorKind.FUNCTION_DECL, CursorKind.CXX_METHOD)
# Implicit conversions are unexposed, and have the span of what they convert.
_EXPRESSIONS = frozenset(range(CursorKind.UNEXPOSED_EXPR.value + 1, 200))
_CALLS = frozenset({CursorKind.CALL_EXPR.value, CursorKind.MEMBER_REF_EXPR.value})
_BLOCKS = frozenset(
    kind.value for kind in (CursorKind.DO_STMT, CursorKind.IF_STMT, CursorKind.COMPOUND_STMT)
)

Span = tuple[int, int]


def spell(type_: Any) -> str | None:
    """The canonical type with arrays as pointers; None if it rests on a template parameter."""
    if fixed := _FIXED_WIDTH.fullmatch(type_.spelling):
        return str(fixed[1])
    canonical = type_.get_canonical()
    text = re.sub(r"\[\d*\]", "*", canonical.spelling)
    is_named = canonical._kind_id not in (TypeKind.UNEXPOSED.value, TypeKind.INVALID.value)
    return text if is_named and "bound member" not in text and not _DEPENDENT.search(text) else None


class Describer:
    """Collects the types of one file's expressions, and the functions that its calls mean."""

    def __init__(self, unit: Any, path: str) -> None:
        self.types: dict[Span, str | None] = {}
        self.callees: dict[Span, tuple[Any, ...]] = {}
        self._unit = unit
        self._library = cindex.conf.lib
        self._library.clang_getFileLocation.argtypes = [cindex.SourceLocation] + [
            ctypes.c_void_p
        ] * 4
        self._target = ctypes.cast(unit.get_file(path).obj, ctypes.c_void_p).value
        self._file, self._offset = ctypes.c_void_p(), ctypes.c_uint()
        self._outputs = (ctypes.byref(self._file), None, None, ctypes.byref(self._offset))
        self._spellings: dict[int, str | None] = {}
        self._macro_arguments: dict[Span, set[str | None]] = defaultdict(set)

    def run(self) -> None:
        # Cursor.get_children is several times slower than one recursive visit.
        visitor = cindex.cursor_visit_callback(self._visit)
        self._library.clang_visitChildren(self._unit.cursor, visitor, None)
        for span, found in self._macro_arguments.items():
            # In `#define SQUARE(x) x * x`, the product has the span of the argument.
            self.types[span] = found.pop() if len(found) == 1 else None

    def _place(self, location: Any) -> int | None:
        self._library.clang_getFileLocation(location, *self._outputs)
        return self._offset.value if self._file.value == self._target else None

    def _visit(self, cursor: Any, parent: Any, _: object) -> int:
        cursor._tu = self._unit
        if cursor._kind_id in _EXPRESSIONS:
            self._record(cursor)
        elif cursor._kind_id in _BLOCKS:
            # All in a macro's body has the span of its call, which is then no expression.
            if span := self._span(cursor):
                self.types.setdefault(span, None)
        elif parent._kind_id == CursorKind.TRANSLATION_UNIT.value:
            is_block = cursor._kind_id in (
                CursorKind.NAMESPACE.value,
                CursorKind.LINKAGE_SPEC.value,
            )
            if self._place(cursor.location) is None and (
                not is_block or cursor.location.is_in_system_header
            ):
                return _CONTINUE
        elif parent._kind_id in (CursorKind.NAMESPACE.value, CursorKind.LINKAGE_SPEC.value):
            return _CONTINUE if self._place(cursor.location) is None else _RECURSE
        return _RECURSE

    def _span(self, cursor: Any) -> Span | None:
        extent = self._library.clang_getCursorExtent(cursor)
        start = self._place(self._library.clang_getRangeStart(extent))
        end = self._place(self._library.clang_getRangeEnd(extent))
        return None if start is None or end is None else (start, end)

    def _record(self, cursor: Any) -> None:
        if (span := self._span(cursor)) is None:
            return
        if cursor._kind_id in _CALLS and (function := cursor.referenced) is not None:
            if function.kind in _IMPLICIT_CALLS:
                return
            if function.kind in _FUNCTIONS and cursor._kind_id == CursorKind.CALL_EXPR.value:
                self.callees.setdefault(span, _callee(function))
        type_ = cursor.type
        if type_.data[0] not in self._spellings:
            self._spellings[type_.data[0]] = spell(type_)
        spelling = self._spellings[type_.data[0]]
        self.types.setdefault(span, spelling)
        if cursor.extent.start.offset != span[0]:
            self._macro_arguments[span].add(spelling)


def _callee(function: Any) -> tuple[Any, ...]:
    parameters = [(spell(p.type) or "?", p.spelling) for p in function.get_arguments()]
    if function.type.spelling.partition(")")[0].endswith("..."):
        parameters.append(("...", ""))
    place = function.location
    path = place.file.name if place.file else ""
    template = function.specialized_template
    is_template = template is not None and template.kind == CursorKind.FUNCTION_TEMPLATE
    result = spell(function.result_type) or "?"
    return function.spelling, path, place.line, result, tuple(parameters), is_template


def _diagnostic(diagnostic: Any) -> tuple[Any, ...]:
    place = diagnostic.location
    path = place.file.name if place.file else ""
    is_error = diagnostic.severity >= cindex.Diagnostic.Error
    return path, place.line, place.column, is_error, diagnostic.option, diagnostic.spelling


def _virtual_files(texts: dict[str, bytes], folder: str) -> list[str]:
    """Arguments that add files which are not on disk.

    As libclang's unsaved files, they would be missed by an include such as `../x.h`.
    """
    roots = []
    for number, (path, text) in enumerate(texts.items()):
        stand_in = os.path.join(folder, str(number))
        with open(stand_in, "wb") as stream:
            stream.write(text)
        roots.append({"name": path, "type": "file", "external-contents": stand_in})
    overlay = os.path.join(folder, "overlay.yaml")
    with open(overlay, "w", encoding="utf-8") as listing:
        document = {"version": 0, "use-external-names": False, "roots": roots}
        json.dump(document, listing, ensure_ascii=False)
    return ["-ivfsoverlay", overlay] if roots else []


def answer(request: dict[str, Any], scratch: str) -> tuple[Any, ...]:
    # The bundled libc++ is only for machines that have no C++ headers of their own.
    if glob("/usr/include/c++/*") or "-stdlib=libc++" in request["arguments"]:
        cindex.Config.libcxx_dir = None
    texts = request["texts"]
    existing = {path: text for path, text in texts.items() if os.path.exists(path)}
    new = {path: text for path, text in texts.items() if path not in existing}
    arguments = [*request["arguments"], *_virtual_files(new, scratch)]
    try:
        unit = cindex.TranslationUnit.from_source(
            request["file"], [*map(os.fsencode, arguments)], [*existing.items()], _KEEP_GOING
        )
    except cindex.TranslationUnitLoadError:
        sys.exit("it crashed, or refused the flags")
    files = sorted({request["file"], *(each.include.name for each in unit.get_includes())})
    types, callees = {}, {}
    if request["describe"]:
        describer = Describer(unit, request["describe"])
        describer.run()
        types = {span: spelling for span, spelling in describer.types.items() if spelling}
        callees = describer.callees
    # clang parses on without a flag that only gcc knows.
    diagnostics = [
        _diagnostic(diagnostic)
        for diagnostic in unit.diagnostics
        if not diagnostic.spelling.startswith("unknown argument")
    ]
    return diagnostics, files, types, callees


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        result = answer(marshal.loads(sys.stdin.buffer.read()), temporary)
    sys.stdout.buffer.write(marshal.dumps(result))

"""Derives templates/libraries.tsv from the headers of the CUDA libraries and of CBLAS.

Run it on Linux with g++ installed. The first run downloads 2 GB of wheels.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from clang import cindex
from clang.cindex import AccessSpecifier, Cursor, CursorKind, TranslationUnit, TypeKind

from corpora import wheel_folder

TABLE = Path(__file__).parents[1] / "templates" / "libraries.tsv"
WHEELS = {
    "runtime": ("nvidia-cuda-runtime-cu12==12.9.79", "nvidia/cuda_runtime/include"),
    "nvcc": ("nvidia-cuda-nvcc-cu12==12.9.86", "nvidia/cuda_nvcc/include"),
    "cublas": ("nvidia-cublas-cu12==12.9.3.13", "nvidia/cublas/include"),
    "cusolver": ("nvidia-cusolver-cu12==11.7.5.82", "nvidia/cusolver/include"),
    "cusparse": ("nvidia-cusparse-cu12==12.5.10.65", "nvidia/cusparse/include"),
    "cudnn": ("nvidia-cudnn-cu12==9.29.0.40", "nvidia/cudnn/include"),
    "cblas": ("scipy-openblas32==0.3.34.481.8", "scipy_openblas32/include"),
    "cccl2": ("nvidia-cuda-cccl-cu12==12.9.27", "nvidia/cuda_cccl/include"),
    "cccl3": ("nvidia-cuda-cccl==13.3.5.0.6", "nvidia/cu13/include"),
}
# The wheel, and headers that can be included together.
C_UNITS = [
    ("cublas", ["cublas_v2.h", "cublasLt.h", "cublasXt.h"]),
    ("cublas", ["cublas.h"]),
    ("cusolver", ["cusolver*.h"]),
    ("cusparse", ["cusparse.h"]),
    ("cudnn", ["cudnn.h", "cudnn_*ops.h"]),
    ("cblas", ["cblas.h"]),
]
CCCL_HEADERS = ["cub/device/*.cuh", "cub/block/*.cuh", "cub/warp/*.cuh", "thrust/*.h"]
C_NAME = re.compile(r"(?:cublas|cusolver|cusparse|cudnn|cblas_)\w+")
CUB_CLASS = re.compile(r"(?:Device|Block|Warp)\w+")
BUFFER_PAIR = re.compile(r"(DoubleBuffer)<\w+>")
COUNT = re.compile(r"n|count|length|num_\w+|\w+_size|valid_items")
BUILTINS = {
    TypeKind.BOOL: "bool", TypeKind.CHAR_S: "char", TypeKind.SCHAR: "int8_t",
    TypeKind.UCHAR: "uint8_t", TypeKind.SHORT: "int16_t", TypeKind.USHORT: "uint16_t",
    TypeKind.INT: "int", TypeKind.UINT: "unsigned", TypeKind.LONG: "int64_t",
    TypeKind.ULONG: "uint64_t", TypeKind.LONGLONG: "int64_t", TypeKind.ULONGLONG: "uint64_t",
    TypeKind.FLOAT: "float", TypeKind.DOUBLE: "double", TypeKind.VOID: "void",
}  # fmt: skip
ARRAYS = (TypeKind.INCOMPLETEARRAY, TypeKind.CONSTANTARRAY, TypeKind.DEPENDENTSIZEDARRAY)
FUNCTIONS = (CursorKind.FUNCTION_DECL, CursorKind.CXX_METHOD, CursorKind.FUNCTION_TEMPLATE)
TEMPLATE_PARAMETERS = (
    CursorKind.TEMPLATE_TYPE_PARAMETER,
    CursorKind.TEMPLATE_NON_TYPE_PARAMETER,
    CursorKind.TEMPLATE_TEMPLATE_PARAMETER,
)


class Signature(NamedTuple):
    """A row of the table, less its flags. `libraries.py` describes the columns."""

    name: str
    owner: str = ""
    result: str = ""
    parameters: str = ""
    template: str = ""


def spelled(type_: cindex.Type) -> str:
    """A builtin type where it is one, in a spelling that holds for every data model."""
    if type_.kind in (TypeKind.POINTER, *ARRAYS):
        is_pointer = type_.kind == TypeKind.POINTER
        return spelled(type_.get_pointee() if is_pointer else type_.element_type) + "*"
    if type_.kind in (TypeKind.LVALUEREFERENCE, TypeKind.RVALUEREFERENCE):
        target = type_.get_pointee()
        mark = "&" if type_.kind == TypeKind.LVALUEREFERENCE else "&&"
        return "const " * target.is_const_qualified() + spelled(target) + mark
    text = re.sub(r"\b(?:const|enum|struct) ", "", type_.spelling)
    if text.endswith("..."):
        return "..."
    if builtin := BUILTINS.get(type_.get_canonical().kind):
        return "size_t" if re.search(r"\bsize_t$", text) else builtin
    if type_.get_canonical().kind == TypeKind.POINTER:
        return spelled(type_.get_canonical())
    if generic := BUFFER_PAIR.fullmatch(text):
        return f"{generic[1]}<?>"
    return text if text.isidentifier() and text != "auto" else "?"


@cache
def source_of(path: str) -> bytes:
    return Path(path).read_bytes()


def has_default(parameter: Cursor) -> bool:
    # Not from its tokens: where a macro begins the declaration, they start at that macro's own.
    name = parameter.location
    return b"=" in source_of(name.file.name)[name.offset : parameter.extent.end.offset]


def signature(function: Cursor, owner: str, outer: tuple[str, ...] = ()) -> Signature:
    children = list(function.get_children())
    template = [c.spelling or "_" for c in children if c.kind in TEMPLATE_PARAMETERS]
    parameters = [
        f"{spelled(c.type)} {c.spelling}{'=' * has_default(c)}"
        for c in children
        if c.kind == CursorKind.PARM_DECL
    ]
    used = [name for name in outer if re.search(rf"\b{name}\b", " ".join(parameters))]
    result = spelled(function.result_type)
    used += [result] * (result in outer and result not in used)
    # The wheel of OpenBLAS prefixes its names.
    name = function.spelling.removeprefix("scipy_")
    return Signature(name, owner, result, ",".join(parameters), ",".join(template + used))


def parse(wheel: str, headers: list[str], options: int = 0) -> TranslationUnit:
    folder = wheel_folder(*WHEELS[wheel]) / ("cccl" if wheel == "cccl3" else "")
    others = [wheel_folder(*WHEELS[name]) for name in WHEELS if name != "cccl3"]
    flags = ["-xc++", "-std=c++17", "-w", "-ferror-limit=0"]
    flags += [f"-I{each}" for each in (folder, *others)]
    paths = [path for pattern in headers for path in sorted(folder.glob(pattern))]
    source = "".join(f'#include "{path}"\n' for path in paths)
    options |= TranslationUnit.PARSE_SKIP_FUNCTION_BODIES
    return cindex.Index.create().parse("unit.cc", flags, [("unit.cc", source)], options)


def declarations(scope: Cursor) -> Iterator[Cursor]:
    """Through `extern "C"` and the inline namespaces that hold a version."""
    for child in scope.get_children():
        is_version = child.kind == CursorKind.NAMESPACE and re.search(r"_\d{6}_", child.spelling)
        if is_version or child.kind == CursorKind.LINKAGE_SPEC:
            yield from declarations(child)
        else:
            yield child


def c_signatures(unit: TranslationUnit) -> Iterator[Signature]:
    if errors := list(unit.diagnostics):
        sys.exit(f"a header does not parse: {errors[0]}")
    for cursor in declarations(unit.cursor):
        if C_NAME.fullmatch(cursor.spelling.removeprefix("scipy_")):
            if cursor.kind == CursorKind.FUNCTION_DECL:
                yield signature(cursor, "")
            elif cursor.kind == CursorKind.MACRO_DEFINITION:
                body = [token.spelling for token in cursor.get_tokens()][1:]
                if len(body) == 1 and C_NAME.fullmatch(body[0]):
                    yield Signature(cursor.spelling, result=f"={body[0]}")


def is_public_header(cursor: Cursor) -> bool:
    return any(Path(str(cursor.location.file)).match(pattern) for pattern in CCCL_HEADERS)


def cccl_functions(unit: TranslationUnit) -> Iterator[tuple[Cursor, str, tuple[str, ...]]]:
    """Each public function, its owner, and the owner's template parameters."""
    for namespace in unit.cursor.get_children():
        is_ours = namespace.kind == CursorKind.NAMESPACE and namespace.spelling in ("cub", "thrust")
        for member in declarations(namespace) if is_ours else ():
            if namespace.spelling == "thrust":
                is_free = member.semantic_parent.kind == CursorKind.NAMESPACE
                if member.kind in FUNCTIONS and is_free:
                    yield member, "thrust", ()
            elif CUB_CLASS.fullmatch(member.spelling) and is_public_header(member):
                children = list(member.get_children())
                outer = tuple(c.spelling for c in children if c.kind in TEMPLATE_PARAMETERS)
                for method in children:
                    is_public = method.access_specifier == AccessSpecifier.PUBLIC
                    if method.kind in FUNCTIONS and is_public:
                        yield method, f"cub::{member.spelling}", outer


def cccl_signatures(unit: TranslationUnit) -> Iterator[Signature]:
    # These are CUDA headers read as C++. After an error, clang takes an unknown type for `int`.
    errors = defaultdict(list)
    for error in unit.diagnostics:
        if error.severity == cindex.Diagnostic.Fatal:
            sys.exit(f"a header does not parse: {error}")
        errors[str(error.location.file)].append(error.location.offset)
    for function, owner, outer in cccl_functions(unit):
        start, end = function.extent.start, function.extent.end
        if any(start.offset <= offset <= end.offset for offset in errors[str(start.file)]):
            sys.exit(f"{owner}::{function.spelling} does not parse")
        is_named = function.spelling.isidentifier() and not function.spelling.startswith("_")
        # A definition that stands apart repeats its declaration, less the default arguments.
        if is_named and function == function.canonical:
            yield signature(function, owner, outer)


def flags_of(row: Signature, names: set[str]) -> Iterator[str]:
    if f"{row.name}_64" in names:
        yield "has_64_twin"
    for parameter in row.parameters.split(","):
        type_, _, name = parameter.rstrip("=").rpartition(" ")
        if type_ and type_ in row.template.split(",") and COUNT.fullmatch(name):
            yield f"count:{name}"


def main() -> None:
    # The standard library of the system, which the headers are written for.
    cindex.Config.libcxx_dir = None
    versions: dict[Signature, list[str]] = {}
    for wheel, headers in C_UNITS:
        unit = parse(wheel, headers, TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD)
        versions |= {row: [] for row in c_signatures(unit)}
    for wheel in ("cccl2", "cccl3"):
        found = set(cccl_signatures(parse(wheel, CCCL_HEADERS)))
        if missing := {"thrust", "cub::DeviceScan"} - {row.owner for row in found}:
            sys.exit(f"{wheel} has nothing of {', '.join(sorted(missing))}")
        for row in found:
            versions.setdefault(row, []).append(wheel)
    names = {row.name for row in versions}
    rows = [
        "\t".join([*row, ",".join([*found, *flags_of(row, names)])]).rstrip("\t")
        for row, found in versions.items()
        if not row.result.startswith("=") or row.result[1:] in names
    ]
    sources = " ".join(requirement for requirement, _ in WHEELS.values())
    head = f"# Written by benchmarks/library_signatures.py from {sources}"
    TABLE.write_text("\n".join([head, *sorted(rows)]) + "\n")
    prefix = re.compile(r"cublasLt|cublas|cusolver|cusparse|cudnn|cblas|cub|thrust")
    functions = {(row.owner, row.name) for row in versions}
    print(dict(Counter(prefix.match(owner or name)[0] for owner, name in functions)))


if __name__ == "__main__":
    main()

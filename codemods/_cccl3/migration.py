"""Rewrites what CCCL 3 removed: in place where every build takes the new form, else by alias."""

import re
from pathlib import PurePosixPath

from cpprewrite.api import (
    CannotFix,
    Codemod,
    CppRewriteError,
    Fix,
    FixBuilder,
    Node,
    SourceFile,
    has_effects,
    layout,
    shapes,
    splice,
    substitute,
)

from .catalog import catalog, version_of
from .finder import Finder, Removed
from .header import CompatHeader, alias_definition, include_for
from .members import ARROW, Access, ProjectMembers
from .references import References
from .usage import Span

_INT_MAX = 2**31 - 1
_HOLES = "abcde"
_LONGEST_REPEATED = 40
_NESTED_TYPES = ("result_type", "argument_type", "first_argument_type", "second_argument_type")
_TAKES_SIZED_TEMPLATE = re.compile(r",\s*int(?:\s+\w+)?\s*>\s*(?:class|typename)\b")
_TAKES_BITS = frozenset({"__popc", "__ffs", "__clz", "__brev"})


class Migration:
    """One file's migration. `uses` are the sites, and `fix` takes one of them."""

    def __init__(self, file: SourceFile, rule: Codemod) -> None:
        facts, options = rule.facts, rule.options
        oldest, path = str(options.get("cccl-oldest", "2.3")), options.get("cccl-header")
        if not re.fullmatch(r"[23]\.\d{1,2}", oldest):
            raise CppRewriteError(
                f"options.cccl-oldest must be a version such as 2.8, not {oldest}"
            )
        if path is not None and not _is_under_root(path):
            raise CppRewriteError("options.cccl-header must be a header's path under the root")
        self._file = file
        self._facts = facts
        self._rule = rule
        self._oldest = version_of(oldest)
        self._members = facts.provider(ProjectMembers)
        self._usage = self._members.usage(file)
        self._header = CompatHeader(self._usage, self._oldest, path, self._aliases_in, rule.render)
        self.uses = Finder(self._usage).removed()

    def is_mechanical(self, use: Removed) -> bool:
        return use.kind != "nvtx" and "advice" not in use.row

    def fix(self, use: Removed) -> Fix:
        fix = FixBuilder()
        for reason in filter(None, (use.doubt, use.row.get("review"))):
            fix.needs_review(reason)
        if use.kind == "argument":
            self._drop_argument(fix, use)
            return fix.build(f"delete the `{use.name}` argument")
        if use.kind == "header":
            self._swap_header(fix, use)
            return fix.build(f"replace <{use.name}>")
        if use.kind == "member":
            fix.replace_span(self._file, *use.span, use.row["new"])
            return fix.build(f"replace `{use.name}`")
        if re.search(r"\b(?:struct|class)$", self._usage.before(use.span[0])):
            raise CannotFix("move this specialisation to the new template by hand")
        if use.name.endswith(("InputIterator", "input_iterator_t")):
            self._check_dispatch(fix, use)
            self._check_traits(fix, use)
        if use.name == "cub::FpLimits":
            self._check_specialisations(fix)
        reason = self._why_not_in_place(use)
        if not reason and use.row.get("distinct") and self._header.has(use.name):
            reason = "other code needs the alias, which is another type"
        if not (reason and _alias_has_old_members(use)):
            self._port_members(fix, use.row.get("family", use.name))
        if not reason:
            self._rewrite(fix, use)
            return fix.build(f"replace `{use.name}`")
        if not alias_definition(use.name, use.row):
            raise CannotFix(reason)
        alias = use.name.replace("::", "_compat::")
        if self._file.path.endswith((".cc", ".cpp", ".cxx")):
            fix.needs_review("only a CUDA or HIP compiler sees the aliases")
        self._header.provide(fix, use.name, use.span[0])
        fix.replace_span(self._file, *use.span, alias)
        return fix.build(f"use `{alias}` from {self._header.path}, as {reason}")

    def _aliases_in(self, file: SourceFile) -> set[str]:
        other = Migration(file, self._rule)
        aliased = (use for use in other.uses if alias_definition(use.name, use.row))
        return {use.name for use in aliased if other._why_not_in_place(use)}

    def _why_not_in_place(self, use: Removed) -> str:
        row, (start, end) = use.row, use.span
        if use.kind == "template":
            return "its arguments differ between the versions"
        may_be_hip = "cuda_cub" not in use.name and not row.get("portable")
        if may_be_hip and (
            self._rule.options.get("cccl-hip") or self._usage.shared_with_hip(start)
        ):
            return "HIP compiles this code too"
        if self._usage.before(start).endswith("using") and row.get("alias") != "using $new;":
            return "a using-declaration keeps the old name"
        given = self._usage.arguments(end, "<")
        texts = [self._usage.code[a:b] for a, b in given[0]] if given else []
        is_builtin_limit = use.name == "cub::FpLimits" and texts in (["float"], ["double"])
        if version_of(row.get("since", "2.3")) > max(self._oldest, (2, 3)) and not is_builtin_limit:
            return f"the new form needs CCCL {row['since']}"
        if use.name == "thrust::identity" and texts not in ([], ["void"]):
            return "the new form does not convert its argument"
        if "statics" in row and not self._static_member(use):
            return "its members have other names in the new form"
        if _alias_has_old_members(use):
            uses = self._members.uses(use.name, catalog().lacking.get(use.name, ()))
            if kept := next(
                (a for a, is_sure in uses if not (is_sure and _ports(use.name, a))), None
            ):
                return f"{kept.place} may need its `{kept.member}`"
        if use.name == "cub::ArrayWrapper" and texts[1:] and self._is_deducible(texts[1], start):
            return "a size that is an `int` cannot be deduced from the new form"
        if "arity" not in row:
            return ""
        listed = given if row.get("is-template") else self._usage.arguments(end, "(")
        if listed is None or len(listed[0]) not in row["arity"]:
            return "its arguments do not fit the new form"
        if use.name in ("cub::max", "cub::min", "cub::DivideAndRoundUp", "cub::SHFL_IDX_SYNC"):
            return self._why_arguments_differ(use, *listed)
        return ""

    def _is_deducible(self, size: str, offset: int) -> bool:
        """Whether a template may deduce the size as another type than `size_t`."""
        reached = self._members.reach("cub::ArrayWrapper").files
        if any(_TAKES_SIZED_TEMPLATE.search(usage.code) for usage in reached):
            return True
        parameter = rf"[\w:\s]*(?<!size_t)\s{re.escape(size)}\s*(?:=.*)?"
        return size in self._usage.macro_at(offset)[1] or any(
            re.fullmatch(parameter, self._usage.code[slice(*span)])
            for keyword in re.finditer(r"\btemplate\b", self._usage.code)
            for span in (self._usage.arguments(keyword.end(), "<") or ([], 0))[0]
        )

    def _static_member(self, use: Removed) -> re.Match[str] | None:
        """The renamed member in `Name<...>::member`, as group 1."""
        listed = self._usage.arguments(use.span[1], "<")
        member = re.compile(r"\s*::\s*(\w+)").match(self._usage.code, listed[1]) if listed else None
        return member if member and member[1] in use.row.get("statics", {}) else None

    def _why_arguments_differ(self, use: Removed, spans: list[Span], end: int) -> str:
        call = self._call_at(use.span[0], end)
        if call is None:
            return "the arguments of a macro can be anything"
        values = shapes.arguments(call)
        first, second = (self._facts.type_of(value) for value in values[:2])
        if use.name == "cub::DivideAndRoundUp":
            is_same = (
                first.is_integer
                and second.is_integer
                and first.maximum >= max(second.maximum, _INT_MAX)
            )
            return "" if is_same else "the new form may return another type"
        if use.name == "cub::SHFL_IDX_SYNC":
            is_word = first.is_narrow and not first.signed
            return "" if is_word else "the new form does not convert its argument"
        if any(map(has_effects, values)) or max(b - a for a, b in spans) > _LONGEST_REPEATED:
            return "a conditional would repeat an argument"
        return ""

    def _call_at(self, start: int, end: int) -> Node | None:
        if self._usage.directive_at(start):
            return None
        calls = (n for n in self._file.node_at(end - 1).ancestors() if n.kind == "call_expression")
        return next((call for call in calls if (call.start, call.end) == (start, end)), None)

    def _rewrite(self, fix: FixBuilder, use: Removed) -> None:
        row, (start, end), file = use.row, use.span, self._file
        new = row.get("new", "")
        # `a ? b :cub::Sum()` must not become three colons.
        new = " " * (new.startswith(":") and self._usage.code[start - 1 : start] == ":") + new
        if new.startswith("thrust::") and self._usage.code.startswith("::", start):
            new = f"::{new}"
        if row.get("is-base"):
            self._drop_base(fix, use)
        elif "fold" in row:
            self._fold(fix, use, new)
        elif row.get("is-template"):
            spans, stop = self._listed(end, "<")
            parts = re.split(r"\$(\w)", new)
            filled = [spans[_HOLES.index(p)] if i % 2 else p for i, p in enumerate(parts)]
            splice(fix, file, (start, stop), *filled)
        elif "arity" in row:
            self._rewrite_call(fix, use, new)
        elif new:
            fix.replace_span(file, start, end, new)
        if member := self._static_member(use):
            fix.replace_span(file, *member.span(1), row["statics"][member[1]])
        if "header" in row:
            include_for(fix, self._usage, row["header"], start)

    def _listed(self, offset: int, opener: str) -> tuple[list[Span], int]:
        listed = self._usage.arguments(offset, opener)
        if listed is None:
            raise CannotFix("its arguments cannot be told apart")
        return listed

    def _rewrite_call(self, fix: FixBuilder, use: Removed, new: str) -> None:
        spans, end = self._listed(use.span[1], "(")
        call = self._call_at(use.span[0], end)
        values = shapes.arguments(call) if call else list(map(self._opaque, spans))
        if len(values) != len(spans):
            raise CannotFix("its arguments cannot be told apart")
        if "returns" in use.row and not (call and self._sign_is_irrelevant(call)):
            new = f"static_cast<{use.row['returns']}>({new})"
        if "_ROUND_" in use.name and shapes.precedence(values[1]) < shapes.UNARY:
            fix.needs_review("the old macro left its second argument without parentheses")
        if call is None:
            # Nothing is known of its place, so it gets the strictest.
            place = Node(self._file, "field_expression", use.span[0], end, None, None)
            call = Node(self._file, "call_expression", use.span[0], end, place, "argument")
        substitute(fix, call, new, **dict(zip(_HOLES, values, strict=False)))

    def _opaque(self, span: Span) -> Node:
        """An argument that the tree does not hold: in a macro, even a name may expand to more."""
        text, group = self._usage.code[slice(*span)], self._usage.arguments(span[0], "(")
        is_closed = text.isdigit() or (group is not None and group[1] == span[1])
        return Node(
            self._file, "identifier" if is_closed else "comma_expression", *span, None, None
        )

    def _sign_is_irrelevant(self, call: Node) -> bool:
        parent = shapes.with_parentheses(call).parent
        if parent is None or parent.parent is None:
            return False
        if parent.kind == "init_declarator":
            variable = self._facts.variable(parent.children[0])
            is_written = variable is not None and not variable.is_deduced
            return is_written and self._facts.type_of(parent.children[0]).is_narrow
        if parent.kind == "assignment_expression" and parent.operator == "=":
            return self._facts.type_of(parent.children[0]).is_narrow
        return parent.kind == "condition_clause" or shapes.callee_name(parent.parent) in _TAKES_BITS

    def _fold(self, fix: FixBuilder, use: Removed, new: str) -> None:
        spans, end = self._listed(use.span[1], "<")
        operator, parts = use.row["fold"], list[str | Span]()
        for start, stop in spans:
            text = self._usage.code[start:stop]
            body = text.removesuffix("...").rstrip()
            term: list[str | Span] = [(start, start + len(body))]
            if not re.fullmatch(r"[\w:]+(?:<[\w\s:,<>*&]*>[\w:]*)?", body):
                term = ["(", *term, ")"]
            if body != text:
                term = (
                    ["(", *term, f" {operator} ...)"] if spans[1:] else [*term, f" {operator} ..."]
                )
            parts += ["!"] if operator == "!" else [f" {operator} "] * bool(parts)
            parts += term
        parts = parts or ["true" if operator == "&&" else "false"]
        parts = parts if operator == "!" else ["(", *parts, ")"]
        splice(fix, self._file, (use.span[0], end), *([f"{new}<", *parts, ">"] if new else parts))

    def _drop_base(self, fix: FixBuilder, use: Removed) -> None:
        # A constructor or a parameter that names the base needs it to stay.
        spans = {other: self._base_span(other) for other in self.uses if other.name == use.name}
        if re.search(rf"(?<!::)\b(?:{'|'.join(_NESTED_TYPES)})\b", self._usage.code):
            raise CannotFix("the file uses its nested types, such as `result_type`; declare them")
        for access, is_sure in self._members.uses(use.name, _NESTED_TYPES):
            if is_sure:
                raise CannotFix(f"{access.place} uses its `{access.member}`; declare that")
            fix.needs_review(f"{access.place} may use its `{access.member}`")
        splice(fix, self._file, spans[use])

    def _base_span(self, use: Removed) -> Span:
        start, end, code = use.span[0], self._listed(use.span[1], "<")[1], self._usage.code
        lead = re.search(
            r"\s*((?<!:):|,)\s*(?:(?:public|private|protected)\s+)?$", code[:start][-200:]
        )
        follows = re.compile(r"\s*([,{])\s*").match(code, end)
        node = self._file.node_at(start)
        if not (lead and follows and (node.enclosing("base_class_clause") or follows[1] == "{")):
            raise CannotFix(f"on line {self._file.line_of(start)} it is no base class")
        first = start - len(lead[0])
        if lead[1] == ":" and follows[1] == ",":
            first, end = start - len(lead[0].partition(":")[2].lstrip()), follows.end()
        return first, end

    def _port_members(self, fix: FixBuilder, class_name: str) -> None:
        """Rewrites the project's uses of members that the new class lacks, or refuses to."""
        row = catalog().names[class_name]
        if "statics" in row:
            return
        members = [*catalog().lacking.get(class_name, ()), *row.get("members", ())]
        new = row.get("new", "").partition("<")[0]
        for access, is_sure in self._members.uses(class_name, sorted(set(members))):
            file, member = access.usage.file, access.member
            if not _ports(class_name, access):
                if is_sure:
                    raise CannotFix(f"{access.place} uses `{member}`, which `{new}` lacks")
            elif member == ARROW and access.holder:
                fix.wrap(access.holder, "(*", ")")
                fix.replace_span(file, *access.span, ".")
            elif is_sure and member in row.get("members", ()):
                fix.replace_span(file, *access.span, row["members"][member])
            elif is_sure and access.holder:
                splice(fix, file, (access.holder.end, access.span[1]))
            if not is_sure:
                fix.needs_review(f"{access.place} may use its `{member}`, which `{new}` lacks")
        for access, _ in self._members.uses(class_name, row.get("differs", ())):
            fix.needs_review(f"`{access.member}`, at {access.place}, takes less in `{new}`")
        if class_name == "thrust::optional":
            self._check_references(fix, class_name, new)

    def _check_references(self, fix: FixBuilder, class_name: str, new: str) -> None:
        references = References(self._members)
        for usage, offset, given in self._members.reach(class_name).spellings:
            verdict = bool(given) and references.is_reference((usage, offset, given[0]))
            place = f"{usage.file.path}:{usage.file.line_of(offset)}"
            if verdict:
                raise CannotFix(f"{place} holds a reference, which `{new}` cannot")
            if verdict is None:
                fix.needs_review(f"{place} may hold a reference, which `{new}` cannot")

    def _check_specialisations(self, fix: FixBuilder) -> None:
        for symbol in self._facts.symbols("FpLimits", "class"):
            if "hipcub" not in symbol.scope and "cub_compat" not in symbol.scope:
                place = f"{symbol.path}:{symbol.line}"
                fix.needs_review(f"the type at {place} needs a `::cuda::std::numeric_limits` first")

    def _check_traits(self, fix: FixBuilder, use: Removed) -> None:
        """Asks for review if the wrapped iterator lacks traits: CUB needed none, Thrust does."""
        spans, _ = self._usage.arguments(use.span[1], "<") or ([], 0)
        if use.name != "cub::TransformInputIterator" or len(spans) < 3:
            return
        text = self._usage.code[slice(*spans[2])]
        name = text.partition("<")[0].rpartition("::")[2].strip()
        is_plain_class = any(not s.type for s in self._facts.symbols(name, "class"))
        traits = self._facts.symbols("iterator_category")
        if is_plain_class and "*" not in text and all(s.owner != name for s in traits):
            fix.needs_review(f"Thrust needs the iterator traits of `{name}`")

    def _check_dispatch(self, fix: FixBuilder, use: Removed) -> None:
        """Asks for review if a Thrust call with no policy takes the iterator.

        Thrust then reads CUB's iterator on the device, but its own on the host.
        """
        listed = self._usage.arguments(use.span[1], "<")
        name = re.compile(r"\s*(\w+)").match(self._usage.code, listed[1]) if listed else None
        call = rf"\bthrust::(?!make_)\w+\s*\(\s*{name[1]}\b" if name else "(?!)"
        if "transform" in use.name.lower() and re.search(call, self._usage.code):
            fix.needs_review("pass `thrust::device`, or Thrust may now read it on the host")

    def _drop_argument(self, fix: FixBuilder, use: Removed) -> None:
        if "(" in self._usage.code[slice(*use.span)]:
            fix.needs_review("the argument is no longer evaluated")
        # A comment inside the span only names the argument.
        if any(use.span[0] <= directive.start < use.span[1] for directive in self._file.directives):
            raise CannotFix("a preprocessor line inside it would be lost")
        fix.replace_span(self._file, *use.span, "")

    def _swap_header(self, fix: FixBuilder, use: Removed) -> None:
        """Replaces a removed header's include, or deletes it.

        The old header can go only with the uses that need it; those bring their own include.
        """
        file, header = self._file, use.row["header"]
        users = [u for u in self.uses if u.kind == "name" and u.row.get("header") == header]
        # The files that include this one may get the class from here.
        for name, row in catalog().names.items():
            if (
                not users
                and row.get("header") == header
                and name in catalog().lacking
                and not row.get("distinct")
            ):
                self._port_members(fix, name)
        for user in users:
            try:
                if self.fix(user).safety != "safe":
                    fix.needs_review(f"so does the fix on line {file.line_of(user.span[0])}")
            except CannotFix:
                raise CannotFix(f"line {file.line_of(user.span[0])} still needs it") from None
        rivals = [u for u in self.uses if u.kind == "header" and u.row.get("header") == header]
        is_included = any(d.argument[1:-1] == header for d in self._usage.includes)
        if users or is_included or use != rivals[0]:
            end = layout.next_line(file, use.span[1])
            fix.replace_span(file, file.line_start(use.span[0]), end, "")
            return
        if header.startswith("cuda/") and self._usage.shared_with_hip(use.span[0]):
            raise CannotFix("HIP compiles this code too")
        start = file.data.index(use.name.encode(), use.span[0]) - 1
        fix.replace_span(file, start, start + len(use.name) + 2, f"<{header}>")


def _alias_has_old_members(use: Removed) -> bool:
    """Whether the alias is a class of its own, written to stand in for the old one."""
    return use.kind == "template" or bool(use.row.get("distinct"))


def _ports(class_name: str, access: Access) -> bool:
    """Whether the access has a form that the new class takes."""
    if access.operator in ("", "operator"):
        return False
    if access.member == ARROW or access.member in catalog().names[class_name].get("members", ()):
        return True
    field = access.holder.parent if access.holder and access.operator == "." else None
    is_indexed = field and field.parent and field.parent.kind == "subscript_expression"
    return class_name == "cub::ArrayWrapper" and bool(is_indexed)


def _is_under_root(path: object) -> bool:
    if not isinstance(path, str) or not re.fullmatch(r"[\w./ +-]+\.(?:h|hpp|cuh)", path):
        return False
    return str(PurePosixPath(path)) == path and path[0] != "/" and ".." not in path.split("/")

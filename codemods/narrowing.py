from cpprewrite.api import Codemod, FixBuilder, Node, matchers, on


class Narrowing(Codemod):
    """A 64-bit size goes into 32 bits."""

    name = "narrowing"
    group = "overflow"
    default = True

    @on(
        matchers.kind(
            "init_declarator", declarator=matchers.capture("name"), value=matchers.capture("value")
        )
    )
    def initializer(self, node: Node, name: Node, value: Node) -> None:
        variable = self.facts.variable(name)
        written = variable.declaration.field("type") if variable else None
        if (
            written
            and self.file.is_parsed(written.start, node.end)
            and written.code == "int"
            and self.facts.type_of(value).is_wide
        ):
            fix = FixBuilder()
            fix.replace(written, "int64_t")
            fix.widened.append(f"`{name.code}`")
            self.report(node, f"`{name.code}` is 32-bit", fix.build(f"widen `{name.code}`"))

"""Rules that do as a name tells them, right or wrong, so that tests can plant a bad fix."""

from cpprewrite.api import Codemod, FixBuilder, matchers, on, shapes


class Blunt(Codemod):
    """Makes `int` declarations of names that start with `wide` `long`, whatever that breaks."""

    name = "blunt"

    @on(matchers.kind("primitive_type"))
    def declared(self, node):
        name = shapes.declared_name(node.parent.field("declarator"))[0]
        if node.code == "int" and name and name.code.startswith("wide"):
            fix = FixBuilder()
            fix.replace(node, "long" if "unparsable" not in name.code else "long )(")
            for symbol in self.facts.symbols(f"twin_of_{name.code}"):
                fix.replace(self.facts.view.name_node(symbol).parent.field("type"), "long")
            if "header" in name.code:
                fix.add_file("added.h", "typedef long added_t;\n")
                fix.include_file(self.file, "added.h")
            self.report(name, name.code, fix.build(f"widen {name.code}"))


class Follow(Codemod):
    """Widens `int follower = x;` once `x` is wide, so it always comes a pass later."""

    name = "follow"

    @on(matchers.kind("init_declarator"))
    def initialized(self, node):
        written, (name, value) = node.parent.field("type"), node.children
        is_follower = written.code == "int" and name.code.startswith("follower")
        if is_follower and self.facts.type_of(value).is_wide:
            fix = FixBuilder()
            fix.replace(written, "long")
            self.report(name, name.code, fix.build(f"widen {name.code}"))

import re
from functools import partial

from cpprewrite.api import Codemod, Fix, FixBuilder, Node, Record, matchers, on

ALIGNED_COMMENT = re.compile(rb";( +)/[/*]")


class MemberInit(Codemod):
    """No constructor sets a scalar or pointer member.

    The member gets a zero as its default initialiser, in the style of its neighbours. Types that
    must stay trivial are left alone: those in unions, in `__shared__` or `__constant__` memory,
    shared with C, copied as bytes or named as tiling data, and the types that these hold.

    The fix is `review` where it makes a header's trivial type non-trivial, or adds stores to
    device code.

    Before:

        class Tiler {
        public:
            explicit Tiler(int cores) : cores_(cores) {}

        private:
            int cores_;
            long key_;
            const float* data_;
        };

    After:

        class Tiler {
        public:
            explicit Tiler(int cores) : cores_(cores) {}

        private:
            int cores_;
            long key_ = 0;
            const float* data_ = nullptr;
        };
    """

    name = "member-init"
    group = "codecheck"
    needs = (b"class", b"struct")

    @on(matchers.kind("class_specifier", "struct_specifier", body=matchers.ANY))
    def definition(self, node: Node) -> None:
        # A constructor could hide in what did not parse.
        if not self.file.is_parsed(node.start, node.end):
            return
        record = Record(node, self.facts)
        reason = record.why_trivial() if record.unset_members else ""
        for name, end, zero in record.unset_members:
            if reason:
                self.skip(name, reason)
            else:
                message = f"no constructor of `{record.name}` sets `{name.code}`"
                self.report(name, message, partial(self._fix, record, name, end, zero))

    def _fix(self, record: Record, name: Node, end: int, zero: str) -> Fix:
        fix = FixBuilder()
        text = self.render("member_initializer", value=zero, braces=record.prefers_braces)
        text = text.rstrip()
        fix.replace_span(self.file, end, end, text)
        # An aligned comment keeps its column where there is room.
        if (gap := ALIGNED_COMMENT.match(self.file.data, end)) and len(gap[1]) > len(text):
            fix.replace_span(self.file, gap.start(1), gap.start(1) + len(text), "")
        if self.file.is_header and not record.has_constructor_code:
            fix.needs_review(f"`{record.name}` stops being trivial")
        if record.runs_on_device:
            fix.needs_review("it adds a store to device code")
        return fix.build(f"initialise `{name.code}`")

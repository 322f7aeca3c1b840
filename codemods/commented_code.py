from functools import partial

from cpprewrite.api import Codemod, Fix, FixBuilder

from ._commented_code.finder import commented_code


class CommentedCode(Codemod):
    """A comment holds statements that were switched off.

    A comment counts as code when it parses as C++ and holds a call, a declaration, a control
    statement or an assignment to a name of the file. Prose in any language stays, and so do
    documentation comments, formulas, and code that prose introduces as an example or a TODO.

    The fix is `review`: only the author knows whether the code is still wanted.

    Before:

        int Total(int rows, int columns) {
            // Padding is counted by the caller.
            // rows = Align(rows, 8);
            return rows * columns;
        }

    After:

        int Total(int rows, int columns) {
            // Padding is counted by the caller.
            return rows * columns;
        }
    """

    name = "commented-code"
    group = "codecheck"

    def finish(self) -> None:
        for span, removal in commented_code(self.file, self.profile):
            self.report(span, "commented-out code", partial(self._remove, *removal))

    def _remove(self, start: int, end: int) -> Fix:
        fix = FixBuilder()
        fix.replace_span(self.file, start, end, "")
        fix.needs_review("the code may be kept on purpose")
        return fix.build("remove the commented-out code")

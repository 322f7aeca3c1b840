from functools import partial

from cpprewrite.api import Codemod, NamedConstants, Related


class MagicNumber(Codemod):
    """A number in the code has no name.

    Each gets a constant of the literal's exact type, in the file's convention and in the narrowest
    scope that holds its uses. The name comes from evidence: the parameter or variable that receives
    the number, what it is compared with, a comment, or an existing constant of that meaning. With
    no evidence, or weak evidence, no name is proposed: the finding has `low` confidence and says
    that a name is needed, and its fix uses a placeholder.

    0, 1, -1, a constant's own value, braced tables, preprocessor lines and numbers that a macro may
    need as a token are left alone.

    A name needs your eye, so the fix is `review`. With `--names FILE` you choose the names in
    a plan, and the fixes are `safe`.

    Before:

        int Height(const int* shape, int rank) {
            if (rank != 4) {
                return -1;
            }
            int height = shape[2];
            return height;
        }

    After:

        int Height(const int* shape, int rank) {
            constexpr int EXPECTED_RANK = 4;
            constexpr int HEIGHT_DIM = 2;
            if (rank != EXPECTED_RANK) {
                return -1;
            }
            int height = shape[HEIGHT_DIM];
            return height;
        }
    """

    name = "magic-number"
    group = "codecheck"

    def finish(self) -> None:
        constants = NamedConstants(self.file, self.facts, self.options)
        for number in constants.numbers:
            if constants.is_declined(number):
                self.skip(number.node, "the name plan leaves it")
                continue
            evidence = constants.evidence(number)
            why = f"Named from: {evidence}" if evidence else "No evidence of what it means"
            is_unnamed = constants.confidence(number) == "low"
            self.report(
                number.node,
                f"`{number.text}` is a magic number" + ", and needs a name from you" * is_unnamed,
                partial(constants.fix, number),
                confidence=constants.confidence(number),
                related=[Related(self.file.path, number.node.line, why)],
            )

from functools import partial

from cpprewrite.api import Codemod, NamedConstants


class MagicNumber(Codemod):
    """A number in the code has no name.

    Numbers that play one role (the same value, neighbouring identifier and operator) become one
    constant of the literal's exact type, named in the file's convention and declared in the
    narrowest scope that holds its uses. An existing constant is reused only where the project
    already uses it in that role.

    0, 1, -1, initialisers of constants, braced tables, preprocessor lines and numbers that a macro
    may need as a token are left alone.

    A proposed name is a guess, so the fix is `review`. With `--names FILE` you choose the names in
    a plan, and the fixes are `safe`.

    Before:

        int BufferBytes(int dimNum, int tileSize) {
            if (dimNum >= 3) {
                return 2 * tileSize;
            }
            return tileSize;
        }

    After:

        int BufferBytes(int dimNum, int tileSize) {
            constexpr int MIN_DIM_NUM_3 = 3;
            constexpr int TILE_SIZE_FACTOR = 2;
            if (dimNum >= MIN_DIM_NUM_3) {
                return TILE_SIZE_FACTOR * tileSize;
            }
            return tileSize;
        }
    """

    name = "magic-number"
    group = "codecheck"

    def finish(self) -> None:
        constants = NamedConstants(self.file, self.facts, self.options)
        for number in constants.numbers:
            if constants.is_declined(number):
                self.skip(number.node, "the name plan leaves it")
            else:
                message = f"`{number.text}` is a magic number"
                self.report(number.node, message, partial(constants.fix, number))

"""Finds and fixes 32-bit overflow in C++ and CUDA.

These functions do what the commands of the same names do. Codemods use `cpprewrite.api`.
"""

from typing import TYPE_CHECKING

from cpprewrite.errors import CppRewriteError

__all__ = ["CppRewriteError", "Outcome", "apply", "check", "diff", "operators", "rules", "split"]

if TYPE_CHECKING:
    from cpprewrite.library import Outcome, apply, check, diff, operators, rules, split
else:

    def __getattr__(name: str) -> object:
        """Imports the library on first use: every command and codemod imports this module too."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from cpprewrite import library

        return getattr(library, name)

"""The one exception that reaches users."""


class CppRewriteError(Exception):
    """Bad input or a refused request. The message is one line that names the cause."""

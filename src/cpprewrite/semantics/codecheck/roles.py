"""Passes on the helpers of `words` to `sign_checks`."""

from cpprewrite.semantics.codecheck.words import Words, subject_of, words_of

__all__ = ["Words", "subject_of", "words_of"]

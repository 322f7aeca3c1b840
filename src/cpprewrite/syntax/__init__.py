"""The lossless tree, matchers and byte edits."""

"""Runs codemods, merges their fixes, verifies and caches."""

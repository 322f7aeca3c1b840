"""Compiles the rewritten files, and finds the fixes that break them."""

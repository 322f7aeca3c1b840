"""Operators: the entry points of a library, and a verdict on each."""

"""Fixes, and the text that they are made of."""

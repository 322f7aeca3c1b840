"""Hides the findings that a user has accepted."""

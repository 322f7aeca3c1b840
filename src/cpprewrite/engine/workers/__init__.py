"""Runs jobs side by side."""

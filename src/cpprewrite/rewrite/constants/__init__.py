"""Turns magic numbers into named constants."""

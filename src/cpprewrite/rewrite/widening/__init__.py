"""Makes a value 64-bit, with all that it flows into."""

"""Names and types, with no build."""

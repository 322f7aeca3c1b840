"""Facts for the rules that are not about overflow."""

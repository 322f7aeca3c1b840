"""The base classes of rules, and how rules are found."""

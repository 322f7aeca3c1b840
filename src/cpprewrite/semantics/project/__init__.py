"""The tree under the root: its files, its index and its profile."""

"""Writing files, branches and pull requests."""

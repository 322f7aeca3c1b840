"""The parts of the `commented-code` rule."""

"""The parts of the `cccl3` rule."""

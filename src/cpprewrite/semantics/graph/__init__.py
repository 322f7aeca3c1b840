"""The value graph: each function lowered once to integer and pointer values in SSA form."""

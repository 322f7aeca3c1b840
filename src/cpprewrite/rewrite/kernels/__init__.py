"""The fix for each hazard, with what it costs a kernel in mind."""

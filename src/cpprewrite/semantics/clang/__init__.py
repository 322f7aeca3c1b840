"""Compile flags, and libclang behind one adapter."""

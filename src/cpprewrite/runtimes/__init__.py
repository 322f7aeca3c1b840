"""Explains, from ELF files alone, why a C++ exception is missed between two runtimes."""

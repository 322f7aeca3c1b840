"""Finds and fixes 32-bit overflow in C++ and CUDA."""

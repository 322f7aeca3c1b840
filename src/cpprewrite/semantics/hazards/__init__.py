"""Which obligations are broken, by what input, and to what harm."""

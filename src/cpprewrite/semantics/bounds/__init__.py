"""How large a value gets: intervals, polynomials over axes, and inputs that break it."""

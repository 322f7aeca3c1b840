"""Guards: checks at an operator's entry that refuse the inputs which would break it."""

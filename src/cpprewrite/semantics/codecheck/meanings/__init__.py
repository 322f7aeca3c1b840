"""Works out what a number means from the evidence around it."""

"""Setting up the next model, and comparing those that there are."""

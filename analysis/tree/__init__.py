"""Decision trees: node arrays, growing, pruning, editing and rules."""

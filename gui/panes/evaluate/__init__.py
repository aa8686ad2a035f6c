"""How well the selected model does, and where its cutoff lies."""

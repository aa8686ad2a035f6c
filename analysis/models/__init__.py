"""The model protocol, the registry, and one module for each family."""

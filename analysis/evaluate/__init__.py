"""How well a fitted model does."""

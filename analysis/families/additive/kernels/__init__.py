"""The compiled loops of the additive model."""

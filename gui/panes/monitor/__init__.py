"""Whether a model still holds on new data."""

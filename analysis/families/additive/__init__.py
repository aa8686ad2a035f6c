"""The additive model: a table for each predictor and for a few pairs, shrunk by the evidence."""

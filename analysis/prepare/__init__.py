"""The partition, the recipe, and the encoding of predictors."""

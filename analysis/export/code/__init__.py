"""A model, with its recipe, as code that needs no Leafwise."""

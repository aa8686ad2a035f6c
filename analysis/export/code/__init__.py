"""A tree or a regression, with its recipe, as code that needs no Leafwise."""

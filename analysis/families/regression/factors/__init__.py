"""A linear model factor by factor: its charts, and its editing by hand."""

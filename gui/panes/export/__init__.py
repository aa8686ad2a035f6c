"""Everything that leaves the app: reports, code and rating tables."""

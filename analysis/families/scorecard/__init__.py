"""Credit scorecards: bins, weights of evidence and whole points."""

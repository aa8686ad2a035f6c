"""The compiled parts of CHAID."""

"""A report on one model, as HTML or for Word. The window draws its pictures and prints its PDF."""

"""The project as an immutable value, its edits and its file."""

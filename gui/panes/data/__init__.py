"""The table, its columns, and how its rows are split."""

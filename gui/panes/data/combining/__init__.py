"""Joining, appending and summarising: their dialogs, and the list of the table's steps."""

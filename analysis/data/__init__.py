"""Tables, their columns and roles, and the files they come from."""

"""The import preview: how a file was read, with every decision open to change."""

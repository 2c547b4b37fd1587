"""The `aleator` command."""

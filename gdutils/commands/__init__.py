"""The `gdutils` command."""

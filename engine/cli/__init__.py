"""The `hopi` command."""

"""The `hopi-train` command."""

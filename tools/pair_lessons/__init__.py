"""The `pair-lessons` command."""

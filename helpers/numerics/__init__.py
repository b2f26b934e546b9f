"""Argument checks, blocks and the exact search: nothing that a student needs to read."""

"""Measurements of a user's own embeddings, and their reports."""

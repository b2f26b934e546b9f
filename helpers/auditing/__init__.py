"""Measurements of rules and of a user's own embeddings."""

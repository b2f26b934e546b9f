"""The ideas that the lessons teach, as small functions of arrays."""

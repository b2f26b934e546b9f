"""The audits as a reader sees them. Matplotlib is not loaded until one is shown."""

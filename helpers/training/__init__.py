"""An encoder, the one trainer, and experiments that score it over several seeds."""

"""The engines. None imports another; the modules here are what they share."""

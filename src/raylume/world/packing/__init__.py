"""Packers: each keeps some of a world's arrays in step with a scene's edits."""

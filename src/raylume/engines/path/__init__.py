"""The path tracer: waves of rays that bounce at random, and are joined to lights at each bounce."""

from raylume.engines.path.stage import PathStage

__all__ = ["PathStage"]

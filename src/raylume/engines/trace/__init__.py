"""The ray tracer: Whitted's method, on square packets of rays."""

from raylume.engines.trace.stage import TraceStage

__all__ = ["TraceStage"]

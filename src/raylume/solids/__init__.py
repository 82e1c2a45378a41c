"""A `Scene` as kernels see it, and the shading that the tracer and the rasteriser share."""

"""The rasteriser: spans for Quake's worlds, and depth-tested triangles for everything else."""

from raylume.engines.raster.map_stage import MapStage
from raylume.engines.raster.mesh_stage import MeshStage

__all__ = ["MapStage", "MeshStage"]

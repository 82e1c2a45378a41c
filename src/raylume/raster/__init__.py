"""The rasteriser: spans for Quake's worlds, and depth-tested triangles for everything else."""

from raylume.raster.map_stage import MapStage
from raylume.raster.mesh_stage import MeshStage

__all__ = ["MapStage", "MeshStage"]

"""glTF 2.0 and GLB."""

from raylume.formats.gltf.model import read

__all__ = ["read"]

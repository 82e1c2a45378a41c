"""Files to validated scenes."""

from raylume.formats.loading import load

__all__ = ["load"]

"""Many frames of one scene, drawn here or on a cluster, and written as a film."""

from raylume.hosts.film.api import animate

__all__ = ["animate"]

"""A dungeon of three floors, on the ray caster."""

from raylume.arcade.maze.looks import game

__all__ = ["game"]

"""Pong in the mirror room, on the ray tracer."""

from raylume.arcade.pong.looks import game

__all__ = ["game"]

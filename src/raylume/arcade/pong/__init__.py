"""Pong in the mirror room, on the ray tracer."""

from raylume.arcade.pong.rules import game

__all__ = ["game"]

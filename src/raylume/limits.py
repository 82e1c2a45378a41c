"""The largest inputs that raylume takes. Past one of these comes a quick refusal."""

from typing import Any

from raylume.errors import RaylumeError

PICTURE_SIDE = 32_768
PIXELS = 1 << 28  # in one frame, or in all the frames of one batch
WEBP_SIDE = 16_383
FRAMES = 1_000_000
ANIMATED_PIXELS = 1 << 30  # in a GIF or WebP, whose frames are all in memory at once
SAMPLES = 4_096
THREADS = 1_024
COORDINATE = 1e12
GRID_SIDE = 4_096
LAYER_CELLS = 1 << 27  # in all of a Tiled map's layers
OBJECT_DETAILS = 10_000_000  # properties and points, in all of a Tiled map's objects
WALL_NUMBER = 65_535
SPRITES = 65_536  # and as many doors
TRIANGLES = 50_000_000  # in all of a scene's distinct meshes
OBJECTS = 1_000_000
KEYS = 1_000_000  # in a scene's file, counted once for each object that they move
ID = (1 << 28) - 1  # which is also how many things can ever be added to one scene
GROUP_DEPTH = 256
NODE_DEPTH = 1_024  # in a model's file
RIGGED_ROWS = 1 << 25  # in a model's file: vertices, times their morph targets and sets of joints
LIGHTS = 1_024
RAY_DEPTH = 16
RAYS = 1 << 28
INCLUDE_DEPTH = 8
SOUND_SECONDS = 1_200
TEXTURE_SIDE = 16_384
TEXTURE_PIXELS = 1 << 26
ENVIRONMENT_PIXELS = 1 << 25
SCENE_TEXELS = 1 << 28
FILE_BYTES = 1 << 31
UNPACKED_BYTES = 1 << 29
TEXT_BYTES = 1 << 27  # a level, a scene description or a Tiled map


def enforce(amount: Any, limit: float, what: str) -> None:
    if amount > limit:
        raise RaylumeError(f"{what}: {amount:,} is past the limit of {limit:,}")

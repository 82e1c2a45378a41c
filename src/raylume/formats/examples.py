"""The examples that ship with the package."""

from pathlib import Path

from raylume import checks

_FOLDER = Path(__file__).parents[1] / "examples"

EXAMPLES = {
    "dungeon": ("dungeon/dungeon.toml", "a level with doors, bars, torches and a courtyard"),
    "mirror-room": ("mirror-room.toml", "a room of checked mirrors, with a ball and two paddles"),
    "whitted": ("whitted.toml", "glass and chrome over a checked floor"),
    "cornell": ("cornell.toml", "the Cornell box, with a mirror ball and a glass one"),
    "pyramids": ("pyramids.geo", "in the Amiga tracer's format, with pyramids.view"),
    "keep": ("keep/keep.bsp", "a Quake map with sky, water, a door and firelight"),
}


def example_path(name: str) -> Path:
    return _FOLDER / EXAMPLES[checks.one_of(name, "the example", EXAMPLES)][0]

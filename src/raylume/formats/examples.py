"""The examples that ship with the package."""

from pathlib import Path

from raylume import checks

_FOLDER = Path(__file__).parents[1] / "examples"

EXAMPLES = {
    "dungeon": ("dungeon/dungeon.toml", "a level with doors, bars, torches and a courtyard")
}


def example_path(name: str) -> Path:
    return _FOLDER / EXAMPLES[checks.one_of(name, "the example", EXAMPLES)][0]

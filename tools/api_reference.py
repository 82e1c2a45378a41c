"""Print docs/api.md, from the signatures and docstrings of the public names."""

import inspect
import re
from pathlib import Path

import raylume as rl
from raylume import games, limits
from raylume.scenes.base import BaseScene
from raylume.scenes.editable import Setting
from raylume.scenes.things import Thing
from raylume.typing import Bitmap, ClosestPoints, Hits, SpriteTable

RESULTS = Bitmap, ClosestPoints, Hits, SpriteTable
INTRODUCTION = """# API reference

Everything here is in `raylume`, but for the types of results, which are in `raylume.typing`, and
[the game kit](#the-game-kit). Bad input raises `RaylumeError`. A colour is a name, `"#rrggbb"`,
three levels up to 255, or three fractions up to 1. A texture is a path, an image or an array.
For `ambient`, `emission` and a light, three numbers up to 16 that are not all whole are amounts of
light, where 1 is white. So is one number up to 16 for `ambient`; a larger one is a level.
`raylume COMMAND --help` describes the command line."""

FOR_ENGINES = {
    *("factors", "corners", "own_corners", "unit_to_size", "slot_count", "geometry"),
    *("entries", "stored_layers", "as_parts", "descendants"),
}


def call(name, function):
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return f"`{name}{inspect.Signature(parameters)}`"


def members(kind, shared=()):
    """Its own and those that it inherits, less any that are listed under one of `shared`."""
    listed = [base for base in shared if base is not kind and issubclass(kind, base)]
    bases = [b for b in kind.__mro__[-2::-1] if not any(issubclass(s, b) for s in listed)]
    found = {name: member for base in bases for name, member in vars(base).items()}
    if settings := [f"`.{name}`" for name, member in found.items() if isinstance(member, Setting)]:
        yield f"- Settable: {', '.join(settings)}"
    for name, member in found.items():
        is_method = inspect.isfunction(member) or isinstance(member, classmethod)
        if (
            not name.startswith("_")
            and name not in FOR_ENGINES
            and (is_method or isinstance(member, property))
        ):
            label = call(f".{name}", getattr(kind, name)) if is_method else f"`.{name}`"
            about = " ".join((member.__doc__ or "").split())
            yield f"- {label}: {about}" if about else f"- {label}"


SHARED = {BaseScene: "Every scene, level and map", Thing: "Every thing"}
print(INTRODUCTION)
for kind, title in SHARED.items():
    print(f"\n## {title}\n\n" + "\n".join(members(kind)))
print("\nA thing's constructor takes its settable attributes as keywords: `**placing`.")
public = {name: getattr(rl, name) for name in rl.__all__} | {
    kind.__name__: kind for kind in RESULTS
}
for name, value in sorted(public.items(), key=lambda item: (item[0][0].isupper(), item[0])):
    is_class = inspect.isclass(value)
    is_made_by_users = not (
        is_class
        and issubclass(
            value,
            (Exception, *RESULTS, rl.Frame, rl.QuakeMap, rl.MapLayer, rl.MapObject, rl.MapTile),
        )
    )
    about = inspect.cleandoc(value.__doc__ or "")
    parts = [f"## {name}", call(name, value) if is_made_by_users else ""]
    parts += [
        about * (not about.startswith(name + "(")),
        "\n".join(members(value, SHARED)) if is_class else "",
    ]
    print("\n" + "\n\n".join(filter(None, parts)))

print("\n## The game kit\n")
print("These are in `raylume.games`. [Games](games.md) says how they fit together.\n")
kit = {name: getattr(games, name) for name in sorted(games.__all__)}
for name, value in kit.items():
    if callable(value := getattr(value, "source", value)):
        is_called = value is games.Game or value is games.Sound or not inspect.isclass(value)
        about = " ".join((value.__doc__ or "").split("\n\n")[0].split())
        about *= not about.startswith(name + "(")
        print(f"- {call(name, value) if is_called else f'`{name}`'}{': ' * bool(about)}{about}")
print("- Constants: " + ", ".join(f"`{name}`" for name in kit if name.isupper()))

print("\n## Limits\n\n| what | at most | |\n|---|---|---|")
for name, note in re.findall(
    r"(?m)^([A-Z_]+) = [^#\n]*#? ?(.*)", Path(limits.__file__).read_text()
):
    print(f"| {name.lower().replace('_', ' ')} | {getattr(limits, name):,.0f} | {note} |")

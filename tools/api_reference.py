"""Print docs/api.md, from the signatures and docstrings of the public names."""

import inspect
import re
from pathlib import Path

import raylume as rl
from raylume import limits
from raylume.scenes.base import BaseScene
from raylume.scenes.editable import Setting
from raylume.scenes.things import Thing

INTRODUCTION = """# API reference

Everything here is in `raylume`. Bad input raises `RaylumeError`. A colour is a name, `"#rrggbb"`,
three levels up to 255, or three fractions up to 1. A texture is a path, an image or an array.
For `ambient`, `emission` and a light, three numbers up to 16 that are not all whole are amounts of
light, where 1 is white. So is one number up to 16 for `ambient`; a larger one is a level.
[Games](games.md) has the interface for games, and `raylume COMMAND --help` the command line."""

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
for name in sorted(rl.__all__, key=lambda name: (name[0].isupper(), name)):
    value = getattr(rl, name)
    is_class = inspect.isclass(value)
    is_made_by_users = not (
        is_class
        and issubclass(
            value, (Exception, rl.Frame, rl.QuakeMap, rl.MapLayer, rl.MapObject, rl.MapTile)
        )
    )
    about = inspect.cleandoc(value.__doc__ or "")
    parts = [f"## {name}", call(name, value) if is_made_by_users else ""]
    parts += [
        about * (not about.startswith(name + "(")),
        "\n".join(members(value, SHARED)) if is_class else "",
    ]
    print("\n" + "\n\n".join(filter(None, parts)))

print("\n## Limits\n\n| what | at most | |\n|---|---|---|")
for name, note in re.findall(
    r"(?m)^([A-Z_]+) = [^#\n]*#? ?(.*)", Path(limits.__file__).read_text()
):
    print(f"| {name.lower().replace('_', ' ')} | {getattr(limits, name):,.0f} | {note} |")

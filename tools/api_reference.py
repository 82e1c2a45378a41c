"""Print docs/api.md, from the signatures and docstrings of the public names."""

import inspect
import re
from pathlib import Path

import raylume as rl
from raylume import limits

INTRODUCTION = """# API reference

Everything here is in `raylume`. Bad input raises `RaylumeError`. A colour is a name, `"#rrggbb"`,
three levels up to 255, or three fractions up to 1. A texture is a path, an image or an array.
[Games](games.md) has the interface for games, and `raylume COMMAND --help` the command line."""

FOR_ENGINES = {"stored_layers", "placement", "corners"}


def call(name, function):
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return f"`{name}{inspect.Signature(parameters)}`"


def members(kind):
    for name, member in vars(kind).items():
        is_method = inspect.isfunction(member) or isinstance(member, classmethod)
        if (
            not name.startswith("_")
            and name not in FOR_ENGINES
            and (is_method or isinstance(member, property))
        ):
            label = call(f".{name}", getattr(kind, name)) if is_method else f"`.{name}`"
            about = " ".join((member.__doc__ or "").split())
            yield f"- {label}: {about}" if about else f"- {label}"


print(INTRODUCTION)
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
    parts += [about * (not about.startswith(name + "(")), "\n".join(members(value)) * is_class]
    print("\n" + "\n\n".join(filter(None, parts)))

print("\n## Limits\n\n| what | at most | |\n|---|---|---|")
for name, note in re.findall(
    r"(?m)^([A-Z_]+) = [^#\n]*#? ?(.*)", Path(limits.__file__).read_text()
):
    print(f"| {name.lower().replace('_', ' ')} | {getattr(limits, name):,.0f} | {note} |")

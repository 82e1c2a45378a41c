"""How many objects a COLLADA or 3MF file makes. Its instances multiply, so it is counted first."""

import re
from graphlib import CycleError, TopologicalSorter

from raylume import limits
from raylume.errors import RaylumeError

_HOLDERS = b"node", b"visual_scene", b"object", b"build"
_TAG = re.compile(
    rb"<(/?)(?:\w+:)?(node|visual_scene|object|build|instance_node|instance_geometry|component|item)"
    rb"""(?=[\s/>])((?:[^<>"']++|"[^<"]*+"|'[^<']*+')*+)>"""
)
_ATTRIBUTE = re.compile(rb"""\s(?:\w+:)?(id|url|objectid|path)\s*=\s*["']#?([^"']*)""")
Name = tuple[bytes, bytes | int]


def check_nesting(texts: dict[str, bytes]) -> None:
    """`texts` are the file's XML documents, by their paths in its archive."""
    holds: dict[Name, list[Name]] = {}
    for path, text in texts.items():
        file, open_tags = path.encode(), list[Name]()
        for tag in _TAG.finditer(text):
            given = dict(_ATTRIBUTE.findall(tag[3]))
            if tag[1]:
                del open_tags[len(open_tags) - (tag[2] in _HOLDERS) :]
                continue
            key = given.get(b"id" if tag[2] in _HOLDERS else b"url") or given.get(b"objectid")
            name = given.get(b"path", file).lower(), key or tag.start()
            if open_tags:
                holds.setdefault(open_tags[-1], []).append(name)
            if tag[2] in _HOLDERS and not tag[3].endswith(b"/"):
                open_tags.append(name)
    # Exporters sometimes give a node the id of its own geometry.
    holds = {name: [each for each in held if each != name] for name, held in holds.items()}
    counts: dict[Name, int] = {}
    try:
        for name in TopologicalSorter(holds).static_order():
            counts[name] = 1 + sum(counts[each] for each in holds.get(name, ()))
            limits.enforce(counts[name], limits.OBJECTS, "objects")
    except CycleError:
        raise RaylumeError("the nodes do not form a tree: one holds itself") from None

"""What trimesh passes over in COLLADA and 3MF files: skinned meshes, and colours."""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import trimesh

_UNPAINTED = 230, 230, 230, 255


def at_rest(collada: bytes) -> bytes:
    """The document with each skinned or morphed mesh as a plain one, in the pose it was made in."""
    if b"instance_controller" not in collada:
        return collada
    root = ElementTree.fromstring(collada)
    space = root.tag.removesuffix("COLLADA")
    controllers = {f"#{each.get('id')}": each for each in root.iterfind(".//{*}controller")}
    for instance in root.findall(".//{*}instance_controller"):
        url, binding = instance.attrib["url"], instance.findall("{*}bind_material")
        instance.clear()
        instance.tag = f"{space}node"
        for _ in "skin", "morph":  # A skin may bend a morphed mesh.
            if url in controllers:
                if shape := controllers[url].findtext("{*}skin/{*}bind_shape_matrix"):
                    ElementTree.SubElement(instance, f"{space}matrix").text = shape
                url = controllers[url].findall("*[@source]")[0].attrib["source"]
        ElementTree.SubElement(instance, f"{space}instance_geometry", url=url).extend(binding)
    return bytes(ElementTree.tostring(root))


def paint(model: Any, texts: dict[str, bytes]) -> None:
    """Give the meshes that trimesh made of a 3MF file's documents their colours."""
    if not any(re.search(rb"basematerials|colorgroup", text) for text in texts.values()):
        return
    for name, colors in zip(list(model.geometry), _corner_colors(texts), strict=True):
        if colors:
            corners = model.geometry[name].triangles.reshape(-1, 3)
            faces = np.arange(len(corners)).reshape(-1, 3)
            model.geometry[name] = trimesh.Trimesh(
                corners, faces, vertex_colors=np.array(colors, np.uint8), process=False
            )


def _corner_colors(texts: dict[str, bytes]) -> Iterator[list[Any]]:
    """For each mesh, in the order that trimesh reads them. One with no colours has none."""
    paths = [max(texts, key=lambda path: bool(re.search(rb"<(\w+:)?item\s", texts[path])))]
    for path in paths:
        root = ElementTree.fromstring(texts[path])
        groups = {
            group.get("id"): [_levels(each) for each in group]
            for kind in ("basematerials", "colorgroup")
            for group in root.iterfind(f"{{*}}resources/{{*}}{kind}")
        }
        for thing in root.iterfind("{*}resources/{*}object"):
            if thing.find("{*}mesh") is not None:
                yield _colors_of(thing, groups)
            for component in thing.iterfind("{*}components/{*}component"):
                named = [to.lower() for key, to in component.items() if key.endswith("}path")]
                paths += [to for to in named if to in texts and to not in paths]


def _colors_of(thing: Element, groups: dict[str | None, list[Any]]) -> list[Any]:
    """A triangle has its object's colour unless it names its own, for all corners or for each."""
    colors, is_painted = list[Any](), False
    for triangle in thing.iterfind("{*}mesh/{*}triangles/{*}triangle"):
        own = triangle.get("p1")
        group = groups.get(triangle.get("pid", thing.get("pid")) if own else thing.get("pid"))
        first = own or thing.get("pindex", "0")
        numbers = first, triangle.get("p2", first), triangle.get("p3", first)
        colors += [group[int(number)] if group else _UNPAINTED for number in numbers]
        is_painted |= bool(group)
    return colors if is_painted else []


def _levels(entry: Element) -> tuple[int, ...]:
    code = entry.get("color") or entry.attrib["displaycolor"]
    return (*bytes.fromhex(code.strip().removeprefix("#")), 255)[:4]

"""A glTF file as a scene."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from raylume.errors import located
from raylume.formats.gltf import schema
from raylume.formats.gltf.buffers import Buffers
from raylume.formats.gltf.document import item, open_document
from raylume.formats.gltf.flights import flight_keys
from raylume.formats.gltf.lights import camera_at, lights_of
from raylume.formats.gltf.materials import as_ours, maps_of
from raylume.formats.gltf.nodes import Tree
from raylume.formats.gltf.pictures import decoding
from raylume.formats.gltf.things import ThingMaker, material_of, uses_of
from raylume.formats.models import not_empty
from raylume.reading import read_unmarked
from raylume.scenes.camera import Camera
from raylume.scenes.lights import Light, studio_lights
from raylume.scenes.materials import Material
from raylume.scenes.meshes import Mesh, Modelled
from raylume.scenes.models import Branch, Model
from raylume.scenes.posable import Choice, number_of
from raylume.scenes.scene import Scene, framing
from raylume.scenes.things import Thing, corners_of

_FRAMED_MOMENTS = 16
_UNAIMED = Camera((0, 0, 1), (0, 0, 0))


def read(
    path: Path,
    *,
    animation: Choice = None,
    variant: Choice = None,
    scene: Choice = None,
    camera: Choice = None,
    lights: bool = True,
) -> Scene:
    data = read_unmarked(path)
    with located(path), np.errstate(all="ignore"):  # What overflows is refused where it is used.
        document, binary = open_document(path, data)
        buffers = Buffers(path, document, binary)
        chosen = _chosen(scene, document.scenes, "scene")
        tree = Tree(document, buffers, document.scene if chosen is None else chosen)
        variant = _chosen(variant, document.extensions.variants.variants, "variant")
        things = _things(path, document, buffers, tree, variant)
        model = Model(things, tree.rig if document.animations else None, [], camera=_UNAIMED)
        bounds = model.bounds if animation is None else _played(model, animation)
        if (node := _camera_node(document, tree, camera)) is None:
            model.camera = framing(bounds, model.up)
        else:
            model.camera = camera_at(document, tree, node, bounds.mean(axis=0))
        own_lights = lights_of(document, tree, bounds) if lights else {}
        for light in own_lights or studio_lights():
            model.add(light)
        if animation is not None:
            subjects: dict[Camera | Light, int] = {} if node is None else {model.camera: node}
            number = number_of(animation, model.animations, "animation")
            model.keys = flight_keys(path, tree, number, subjects | own_lights)
            if any(key.subject == "camera" for key in model.keys):
                model.camera = model.camera.replace(up=None)
        return model


def _chosen(choice: Choice, parts: Sequence[schema.Named], what: str) -> int | None:
    names = [part.name or str(index) for index, part in enumerate(parts)]
    return None if choice is None else number_of(choice, names, what)


def _things(
    path: Path, document: schema.Document, buffers: Buffers, tree: Tree, variant: int | None
) -> dict[Thing, Branch | None]:
    uses, maker = uses_of(document, tree, variant), ThingMaker(path, document, buffers, tree)
    given = {use.material: material_of(document, use.material) for use in uses}
    wanted = {each.index for material in given.values() for each in maps_of(material).values()}
    with decoding(path, document, buffers, wanted) as textures:
        made = [(thing, use) for use in uses for thing in maker.things(use)]
    materials = {}
    for index, theirs in given.items():
        with located(f"material {index}"):
            materials[index] = as_ours(document, theirs, textures)
    for thing, use in made:
        _paint(thing, materials[use.material])
    branches = tree.branches()
    by_thing = {thing: branches[use.node] for thing, use in made}
    return {thing: by_thing[thing] for thing in not_empty(sorted(by_thing, key=_comes_last))}


def _paint(thing: Modelled, material: Material) -> None:
    if material.alpha == "cutout" and material.opacity == 0:
        thing.visible = False
    if not isinstance(thing, Mesh):  # Points and lines have no side to light.
        kept = {name: getattr(material, name) for name in ("name", "color", "opacity", "emission")}
        material = thing.material.replace(**kept)
    thing.material = material


def _comes_last(thing: Modelled) -> bool:
    """Programs rely on the ids of the meshes that show at rest."""
    return not isinstance(thing, Mesh) or thing.current_pose is not None


def _played(model: Scene, animation: str | int) -> np.ndarray:
    """Start an animation, and return bounds that hold the model throughout it."""
    duration = model.animations[number_of(animation, model.animations, "animation")].duration
    moving = [thing for thing in model.objects if isinstance(thing, Modelled) and thing.rigging]
    corners = [corners_of(set(model.objects) - set(moving))]
    for time in np.linspace(0, duration, _FRAMED_MOMENTS):
        model.pose(animation, time)
        corners.append(corners_of(moving))
    model.play(animation)
    points = np.concatenate(corners)
    return np.array([points.min(axis=0), points.max(axis=0)]) if len(points) else model.bounds


def _camera_node(document: schema.Document, tree: Tree, choice: Choice) -> int | None:
    """The node of the camera that is asked for or, by default, of the first that is found."""
    cameras = {
        node: (index, item(document.cameras, index, "camera"))
        for node in tree.shown
        if (index := tree.nodes[node].camera) is not None
    }
    if choice is None:  # An orthographic one is rarely meant as the main view.
        return min(cameras, key=lambda node: not cameras[node][1].perspective, default=None)
    nodes = sorted(cameras, key=lambda node: cameras[node][0])
    names = [tree.nodes[n].name or cameras[n][1].name or str(at) for at, n in enumerate(nodes)]
    return nodes[number_of(choice, names, "camera")]

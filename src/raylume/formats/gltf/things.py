"""The meshes, lines and points at a glTF file's nodes."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from raylume import limits
from raylume.errors import RaylumeError, located, warn
from raylume.formats.gltf import schema
from raylume.formats.gltf.buffers import Buffers
from raylume.formats.gltf.document import item
from raylume.formats.gltf.materials import uv_sets_of
from raylume.formats.gltf.nodes import Tree, composed
from raylume.formats.gltf.primitives import (
    Primitive,
    element_count,
    read_primitive,
    rigged_row_count,
)
from raylume.formats.models import is_finite, line_set, point_cloud, with_stand_ins
from raylume.scenes.deforming import posed_alone
from raylume.scenes.meshes import Mesh, Modelled, rigged
from raylume.scenes.posing import REST_POSE
from raylume.scenes.rigs import Deformation, Rigging
from raylume.scenes.transforms import is_flat

_PLAIN = schema.Material()


class Use(NamedTuple):
    """One primitive at one node."""

    node: int
    mesh: int
    primitive: int
    material: int | None


def uses_of(document: schema.Document, tree: Tree, variant: int | None) -> list[Use]:
    """A file that asks for too much is refused here, before anything is read."""
    meshes = {
        node: (mesh, item(document.meshes, mesh, "mesh").primitives)
        for node in tree.shown
        if (mesh := tree.nodes[node].mesh) is not None
    }
    copies = {node: _instance_count(document, tree.nodes[node]) for node in meshes}
    limits.enforce(sum(copies[n] * len(meshes[n][1]) for n in meshes), limits.OBJECTS, "objects")
    uses, elements, rigged_rows = [], {}, 0
    for node, (mesh, primitives) in meshes.items():
        for index, primitive in enumerate(primitives if copies[node] else ()):
            if "POSITION" not in primitive.attributes:  # The specification says to skip it.
                continue
            mappings = primitive.extensions.variants.mappings
            chosen = (each.material for each in mappings if variant in each.variants)
            uses.append(use := Use(node, mesh, index, next(chosen, primitive.material)))
            if document.animations or _look(tree, use) not in elements:
                rigged_rows += copies[node] * rigged_row_count(document, primitive)
            elements[_look(tree, use)] = element_count(document, primitive)
    limits.enforce(sum(elements.values()), limits.TRIANGLES, "triangles")
    limits.enforce(rigged_rows, limits.RIGGED_ROWS, "vertices times their morph targets and skins")
    return uses


def _instance_count(document: schema.Document, node: schema.Node) -> int:
    given = node.extensions.instancing.attributes if node.extensions.instancing else {}
    counts = {item(document.accessors, index, "accessor").count for index in given.values()}
    if len(counts) > 1:
        raise RaylumeError("the attributes of a node's instances differ in length")
    return max(counts, default=1)


def material_of(document: schema.Document, index: int | None) -> schema.Material:
    return _PLAIN if index is None else item(document.materials, index, "material")


def _look(tree: Tree, use: Use) -> tuple[Any, ...]:
    """Uses that agree in this have the same vertices at rest."""
    node = tree.nodes[use.node]
    return use.mesh, use.primitive, node.skin, node.weights


class ThingMaker:
    """Each primitive is read once, and shared between its nodes."""

    def __init__(self, path: Path, document: schema.Document, buffers: Buffers, tree: Tree) -> None:
        self._path, self._document, self._buffers, self._tree = path, document, buffers, tree
        self._shared: dict[tuple[Any, ...], tuple[Modelled, Deformation | None] | None] = {}

    def things(self, use: Use) -> list[Modelled]:
        """One, or one for each of the node's instances. They have no material yet."""
        tree, node = self._tree, self._tree.nodes[use.node]
        if (look := _look(tree, use)) not in self._shared:
            with located(f"mesh {use.mesh}"):
                self._shared[look] = self._at_rest(use)
        if (shared := self._shared[look]) is None:
            return []
        thing, deformation = shared
        is_skinned = deformation is not None and deformation.bones is not None
        if not isinstance(thing, Mesh) or not (is_skinned or self._has_animated_weights(use.node)):
            deformation = None
        things = []
        for offset in np.eye(4)[None] if is_skinned else self._instances(node):
            # A skin's joints alone place it, wherever its node is.
            matrix = np.eye(4) if is_skinned else tree.matrices[use.node] @ offset
            is_hidden = is_flat(matrix)  # Animations hide a part by scaling it to nothing.
            transform = np.eye(4) if is_hidden else matrix
            placed = thing.instance(name=tree.name(node), transform=transform)
            if deformation or tree.is_moved(use.node):
                rigging = self._rigging(use.node, deformation, offset, np.linalg.inv(transform))
                if rigging.is_animated and (deformation or not is_skinned):
                    placed = rigged(placed, rigging, is_hidden)
            if placed.rigging or not is_hidden:
                things.append(placed)
        return things

    def _has_animated_weights(self, node: int) -> bool:
        return bool(self._document.animations) and self._tree.rig.is_morphed(node)

    def _instances(self, node: schema.Node) -> np.ndarray:
        given = node.extensions.instancing.attributes if node.extensions.instancing else {}
        usual = {"TRANSLATION": (0, 0, 0), "ROTATION": (0, 0, 0, 1), "SCALE": (1, 1, 1)}
        count = _instance_count(self._document, node)
        if not given:
            return np.eye(4)[None]
        if unread := sorted(given.keys() - usual.keys() - {"_ID", "_FEATURE_ID_0"}):
            warn(f"{self._path}: instances are drawn without {', '.join(unread):.200}")
        return composed(
            *(
                self._buffers.rows(given[name], len(value))
                if name in given
                else np.tile(value, (count, 1))
                for name, value in usual.items()
            )
        )

    def _rigging(
        self, node: int, deformation: Deformation | None, offset: np.ndarray, to_mesh: np.ndarray
    ) -> Rigging:
        tree, index = self._tree, self._tree.nodes[node].skin
        if index is None or deformation is None or deformation.bones is None:
            return Rigging(tree.rig, node, [node], offset[None], to_mesh, deformation)
        skin = item(self._document.skins, index, "skin")
        bones = [tree.number_of(joint) for joint in skin.joints]
        from_mesh = np.tile(np.eye(4), (len(bones), 1, 1))
        if skin.inverse_bind_matrices is not None:
            from_mesh = self._buffers.rows(skin.inverse_bind_matrices, 16).reshape(-1, 4, 4).mT
        if not 0 < len(bones) <= len(from_mesh):
            raise RaylumeError(
                f"skin {index} has {len(bones)} joints and {len(from_mesh)} matrices"
            )
        return Rigging(tree.rig, node, bones, from_mesh[: len(bones)], to_mesh, deformation)

    def _at_rest(self, use: Use) -> tuple[Modelled, Deformation | None] | None:
        """The primitive as it is with no animation and, if it can deform, as it was before."""
        node, given = (
            self._tree.nodes[use.node],
            self._document.meshes[use.mesh].primitives[use.primitive],
        )
        uv_sets = uv_sets_of(material_of(self._document, use.material))
        if len(uv_sets) > 2:
            warn(f"{self._path}: drawn without the maps of a third set of texture coordinates")
        primitive = read_primitive(self._buffers, given, uv_sets, node.skin is not None)
        if primitive is None or not len(elements := self._finite_elements(primitive, use)):
            return None
        deformation, by_vertex = primitive.deformation, primitive.by_vertex
        deformation = deformation._replace(points=with_stand_ins(deformation.points))
        points, normals = deformation.points, deformation.normals
        can_deform = bool(deformation.targets) or deformation.bones is not None
        if can_deform:
            by_vertex.pop("tangents", None)  # They would not follow; the shading finds its own.
        if deformation.bones is not None or (can_deform and any(self._tree.weights(node))):
            rigging = self._rigging(use.node, deformation, np.eye(4), np.eye(4))
            points, turned, _ = posed_alone(rigging, REST_POSE)
            normals = None if normals is None else turned
        if elements.shape[1] == 3:
            things: list[Any] = [Mesh(points, elements, normals=normals, **by_vertex)]
        elif elements.shape[1] == 2:
            things = line_set(self._path, points, elements, by_vertex.get("colors"), "white")
        else:
            colors = by_vertex["colors"][elements[:, 0]] if "colors" in by_vertex else None
            things = point_cloud(self._path, points[elements[:, 0]], colors, "white")
        if can_deform and elements.shape[1] < 3 and self._document.animations:
            warn(f"{self._path}: skins and morphs do not animate points or lines")
        return (things[0], deformation if can_deform else None) if things else None

    def _finite_elements(self, primitive: Primitive, use: Use) -> np.ndarray:
        is_good = is_finite(primitive.deformation.points)
        if is_good.all():
            return primitive.elements
        is_whole = is_good[primitive.elements].all(axis=1)
        count = f"{np.count_nonzero(~is_whole):,} of {len(is_whole):,} faces"
        warn(f"{self._path}: mesh {use.mesh}: {count} are left out: a corner is not finite")
        return primitive.elements[is_whole]

"""A glTF file's cameras and lights."""

import math

import numpy as np

from raylume.errors import RaylumeError
from raylume.formats.gltf import schema
from raylume.formats.gltf.document import item
from raylume.formats.gltf.nodes import Tree
from raylume.scenes.camera import Camera
from raylume.scenes.geometry import unit_rows
from raylume.scenes.lights import Light, PointLight, SpotLight, Sun
from raylume.scenes.things import CUBE_CORNERS

_BULB = 1e-3
"""A light's `falloff` as a share of the model's size: so near that the rest is inverse square."""
_GLARE = 8.0
"""Lights that would make the model this many times brighter than white are dimmed."""


def camera_at(document: schema.Document, tree: Tree, node: int, middle: np.ndarray) -> Camera:
    """Its target lies level with `middle`, so that a viewer orbits the model."""
    camera = item(document.cameras, tree.nodes[node].camera or 0, "camera")
    _, up, back = unit_rows(tree.matrices[node, :3, :3].T)
    eye = tree.matrices[node, :3, 3]
    distance = (eye - middle) @ back
    target = eye - back * (distance if distance > 1e-6 else 1)
    if lens := camera.perspective:
        return Camera(eye, target, up, fov_y=math.degrees(lens.yfov), near=max(lens.znear, 0))
    if box := camera.orthographic:
        return Camera.orthographic(eye, target, 2 * abs(box.ymag), up=up, near=max(box.znear, 0))
    raise RaylumeError("a camera is neither perspective nor orthographic")


def lights_of(document: schema.Document, tree: Tree, bounds: np.ndarray) -> dict[Light, int]:
    """Each light, and its node. Our intensity of 1, which shows white as white, is pi lux."""
    size = max(float(np.linalg.norm(np.ptp(bounds, axis=0))), 1e-6)
    probes = bounds.mean(axis=0) + CUBE_CORNERS * np.ptp(bounds, axis=0) / 4
    found, brightness = [], np.zeros(len(probes))
    for node in tree.shown:
        if (index := tree.nodes[node].extensions.lights.light) is not None:
            light = item(document.extensions.lights.lights, index, "light")
            if light.intensity > 0:
                found.append((node, light))
                squares = ((probes - tree.matrices[node, :3, 3]) ** 2).sum(axis=1) + (
                    size * _BULB
                ) ** 2
                brightness += (
                    light.intensity / math.pi / (1 if light.type == "directional" else squares)
                )
    # Exporters write real amounts of light, such as 100,000 lux, and glTF has no exposure.
    typical = float(np.median(brightness))
    scale = (1.5 / typical if typical > _GLARE else 1) / math.pi
    return {
        _light(tree, node, light, light.intensity * scale, size * _BULB): node
        for node, light in found
    }


def _light(tree: Tree, node: int, light: schema.Light, intensity: float, bulb: float) -> Light:
    position, direction = tree.matrices[node, :3, 3], -tree.matrices[node, :3, 2]
    color, name = np.clip(light.color, 0.0, 1.0), tree.nodes[node].name or light.name or None
    if light.type == "directional":
        return Sun(direction, color, intensity, name=name)
    bulb = max(bulb, math.sqrt(intensity / 1e8))
    reach = light.range if light.range and 1e-9 < light.range < 1e12 else None
    if light.type == "point":
        return PointLight(
            position, color, intensity / bulb**2, falloff=bulb, range=reach, name=name
        )
    outer = min(max(math.degrees(light.spot.outer_cone_angle), 0.001), 90)
    inner = min(max(math.degrees(light.spot.inner_cone_angle), 0), outer)
    return SpotLight(
        position,
        direction,
        color,
        intensity / bulb**2,
        angle=outer,
        inner_angle=inner,
        falloff=bulb,
        range=reach,
        name=name,
    )

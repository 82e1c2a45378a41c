"""TOML scenes: objects, materials, lights, a camera and included models."""

from pathlib import Path
from typing import Any

from raylume import limits
from raylume.errors import RaylumeError
from raylume.formats.kinds import reader_of
from raylume.formats.loading import read_any
from raylume.formats.toml_file import FogTable, Paint, Table, TomlFile
from raylume.reading import beside, once
from raylume.scenes.camera import Camera
from raylume.scenes.environment import STUDIO, Environment
from raylume.scenes.keys import Key
from raylume.scenes.lights import PointLight, SpotLight, Sun
from raylume.scenes.materials import MAPS, Checker, Fog, Material, Sampler, Sky
from raylume.scenes.meshes import Mesh, Modelled
from raylume.scenes.scene import Scene
from raylume.scenes.shapes import Box, Capsule, Cylinder, Plane, Shape, Sphere
from raylume.scenes.textures import is_color
from raylume.scenes.things import Group

Point = tuple[float, float, float]


class CheckerTable(Table):
    even: Paint | float
    odd: Paint | float
    size: float = 1.0


class SamplerTable(Table):
    wrap: str | tuple[str, str] | None = None
    pixelated: bool | None = None
    uv_set: int | None = None
    scale: tuple[float, float] | None = None
    rotation: float | None = None
    offset: tuple[float, float] | None = None


class MaterialTable(Table):
    color: Paint | CheckerTable | None = None
    texture: str | None = None
    emission: Paint | None = None
    highlight: float | None = None
    shininess: float | None = None
    mirror: float | CheckerTable | None = None
    glass: float | None = None
    ior: float | None = None
    opacity: float | None = None
    alpha: str | None = None
    texture_size: float | None = None
    pixelated: bool | None = None
    unlit: bool | None = None
    one_sided: bool | None = None
    mirror_adds: bool | None = None
    casts_shadow: bool | None = None
    shadeless: bool | None = None
    additive: bool | None = None
    shadow_catcher: bool | None = None
    alpha_cutoff: float | None = None
    emission_strength: float | None = None
    emission_map: str | None = None
    normal_map: str | None = None
    normal_scale: float | None = None
    occlusion_map: str | None = None
    occlusion_strength: float | None = None
    sampler: SamplerTable | None = None
    metallic: float | None = None
    roughness: float | None = None
    metallic_roughness_map: str | None = None
    specular: float | None = None
    specular_map: str | None = None
    specular_color: Paint | None = None
    specular_color_map: str | None = None
    transmission: float | None = None
    transmission_map: str | None = None
    thickness: float | None = None
    thickness_map: str | None = None
    attenuation_color: Paint | None = None
    attenuation_distance: float | None = None
    clearcoat: float | None = None
    clearcoat_map: str | None = None
    clearcoat_roughness: float | None = None
    clearcoat_roughness_map: str | None = None
    clearcoat_normal_map: str | None = None
    clearcoat_normal_scale: float | None = None
    sheen_color: Paint | None = None
    sheen_color_map: str | None = None
    sheen_roughness: float | None = None
    sheen_roughness_map: str | None = None


class KeyedTable(Table, kw_only=True):
    keys: tuple[dict[str, Any], ...] = ()

    def given(self, *skipped: str) -> dict[str, Any]:
        return super().given("keys", *skipped)


class ObjectTable(KeyedTable, tag_field="type"):
    material: Any = None
    name: str | None = None
    visible: bool | None = None
    position: Point | None = None
    rotation: Point | None = None
    scale: float | Point | None = None


class SphereTable(ObjectTable, tag="sphere", kw_only=True):
    center: Point
    radius: float


class PlaneTable(ObjectTable, tag="plane", kw_only=True):
    point: Point
    normal: Point


class BoxTable(ObjectTable, tag="box", kw_only=True):
    low: Point
    high: Point


class CylinderTable(ObjectTable, tag="cylinder", kw_only=True):
    start: Point
    end: Point
    radius: float


class CapsuleTable(CylinderTable, tag="capsule", kw_only=True):
    pass


class MeshTable(ObjectTable, tag="mesh"):
    file: str | None = None
    vertices: list[Point] | None = None
    faces: list[tuple[int, int, int]] | None = None
    smooth: bool = False
    animation: str | int | None = None


class LightTable(KeyedTable, tag_field="type"):
    color: Paint | None = None
    intensity: float | None = None
    shadows: bool | None = None
    follows_camera: bool | None = None
    size: float | None = None
    path_traced: bool | None = None
    name: str | None = None
    visible: bool | None = None


class PointLightTable(LightTable, tag="point", kw_only=True):
    position: Point
    falloff: float | None = None
    range: float | None = None


class SpotLightTable(PointLightTable, tag="spot", kw_only=True):
    direction: Point
    angle: float | None = None
    inner_angle: float | None = None


class SunTable(LightTable, tag="sun", kw_only=True):
    direction: Point


class CameraTable(KeyedTable):
    eye: Point
    target: Point
    up: Point | None = None
    fov: float | None = None
    fov_y: float | None = None
    near: float | None = None
    shift: tuple[float, float] | None = None
    height: float | None = None
    fits: bool | None = None
    aperture: float | None = None
    focus: float | None = None


class SkyTable(Table):
    zenith: Paint | None = None
    horizon: Paint | None = None
    nadir: Paint | None = None
    panorama: str | None = None


class EnvironmentTable(Table):
    map: str
    strength: float | None = None
    rotation: float | None = None


class SceneTable(Table):
    objects: list[SphereTable | PlaneTable | BoxTable | CylinderTable | CapsuleTable | MeshTable]
    lights: list[PointLightTable | SpotLightTable | SunTable] | None = None
    materials: dict[str, Any] | None = None
    camera: CameraTable | None = None
    sky: Paint | SkyTable | None = None
    environment: str | EnvironmentTable | None = None
    exposure: float | None = None
    tone: str | None = None
    fog: FogTable | None = None
    ambient: Paint | float | None = None
    up: Point | None = None
    transparent: bool | None = None
    max_depth: int | None = None
    encoding: str | None = None
    shadow_strength: float | None = None
    size: tuple[int, int] | None = None


_CLASSES: dict[type, Any] = {
    SphereTable: Sphere,
    PlaneTable: Plane,
    BoxTable: Box,
    CylinderTable: Cylinder,
    CapsuleTable: Capsule,
    PointLightTable: PointLight,
    SpotLightTable: SpotLight,
    SunTable: Sun,
    CameraTable: Camera,
    SkyTable: Sky,
    FogTable: Fog,
}


def build_scene(file: TomlFile) -> Scene:
    table = file.validated(file.tables, SceneTable)
    _count_objects(file.path, 0)
    named = {
        name: _material(file, entry, {}, "materials", name)
        for name, entry in (table.materials or {}).items()
    }
    objects: list[Shape] = []
    keys: list[Key] = []
    for index, entry in enumerate(table.objects):
        material = _material(file, entry.material, named, "objects", index, "material")
        first = len(objects)
        with file.at("objects", index):
            if isinstance(entry, MeshTable):
                objects += _meshes(file, entry, material)
            else:
                objects.append(_CLASSES[type(entry)](**entry.given("material"), material=material))
        keys += _keys(file, entry, objects[first:], "objects", index)

    settings = table.given("objects", "materials")
    for index, light in enumerate(table.lights or ()):
        with file.at("lights", index):
            settings["lights"][index] = _CLASSES[type(light)](**light.given())
        keys += _keys(file, light, [settings["lights"][index]], "lights", index)
    if table.camera:
        keys += _keys(file, table.camera, ["camera"], "camera")
    for key in ("camera", "sky", "fog"):
        if isinstance(entry_table := settings.get(key), Table):
            with file.at(key):
                given = entry_table.given()
                panorama = (
                    {"panorama": file.texture(given["panorama"])} if "panorama" in given else {}
                )
                settings[key] = _CLASSES[type(entry_table)](**given | panorama)
    if table.environment is not None:
        with file.at("environment"):
            settings["environment"] = _environment(file, table.environment)
    with file.at_whichever(settings):
        return Scene(objects, keys=keys, **settings)


def _environment(file: TomlFile, given: str | EnvironmentTable) -> Environment:
    table = EnvironmentTable(given) if isinstance(given, str) else given
    source = STUDIO if table.map == STUDIO else beside(file.path, table.map)
    return Environment(source, **table.given("map"))


def _keys(file: TomlFile, table: KeyedTable, subjects: list[Any], *place: str | int) -> list[Key]:
    keys = []
    for index, values in enumerate(table.keys):
        with file.at(*place, "keys", index):
            if "time" not in values or {"subject", "self"} & values.keys():
                raise RaylumeError("a key has a time, and the settings at that time")
            keys += [Key(subject=subject, **values) for subject in subjects]
    return keys


def _material(file: TomlFile, given: Any, named: dict[str, Any], *keys: str | int) -> Any:
    """A name from `[materials]`, a table, a colour, an image or, for a box, a list of those."""
    if given is None or (isinstance(given, str) and given in named):
        return given and named[given]
    if isinstance(given, list) and not is_color(given):
        return [_material(file, item, named, *keys) for item in given]
    if not isinstance(given, dict):
        key = "color" if not isinstance(given, str) or is_color(given) else "texture"
        given = {key: given}
    settings = file.validated(given, MaterialTable, *keys).given()
    with file.at(*keys):
        for key, value in settings.items():
            if isinstance(value, CheckerTable):
                settings[key] = Checker(**value.given())
            elif isinstance(value, SamplerTable):
                settings[key] = Sampler(**value.given())
            elif key in MAPS:
                settings[key] = file.texture(value)
        return Material(**settings)


def _meshes(file: TomlFile, table: MeshTable, material: Any) -> list[Modelled]:
    place: Any = table.given("file", "vertices", "faces", "smooth", "material", "animation")
    if table.file is None:
        if table.vertices is None or table.faces is None:
            raise RaylumeError("a mesh needs a file, or else vertices and faces")
        mesh = Mesh(table.vertices, table.faces, material, smooth=table.smooth, **place)
        parts: list[Modelled] = [mesh]
    else:
        parts = once(_included, beside(file.path, table.file), table.smooth)
        place = {"position": (0, 0, 0), "rotation": (0, 0, 0), "scale": 1} | place
        parts = [part.instance(material, transform=part.matrix, **place) for part in parts]
    if table.animation is not None:
        Group(parts).play(table.animation)
    return parts


def _included(path: Path, smooth: bool) -> list[Modelled]:
    model = once(read_any, path)
    parts = [part for part in getattr(model, "objects", ()) if isinstance(part, Modelled)]
    if not isinstance(model, Scene) or len(parts) < len(model.objects):
        raise RaylumeError(f"{path} holds more than meshes, so it cannot be included")
    return [part.smoothed() if smooth and isinstance(part, Mesh) else part for part in parts]


def _count_objects(path: Path, depth: int) -> int:
    """How many objects a file makes. Includes multiply, so this is found before any is built."""
    limits.enforce(depth, limits.INCLUDE_DEPTH, "files included in one another")
    if reader_of(path) != "toml" or (file := once(TomlFile, path)).is_level:
        return len(once(_included, path, False))
    objects = keys = 0
    for index, entry in enumerate(file.validated(file.tables, SceneTable).objects):
        with file.at("objects", index):
            count = 1
            if isinstance(entry, MeshTable) and entry.file is not None:
                count = once(_count_objects, beside(path, entry.file), depth + 1)
            objects += count
            keys += count * len(entry.keys)
            limits.enforce(objects, limits.OBJECTS, "objects")
            limits.enforce(keys, limits.KEYS, "keys of all objects")
    return objects

"""Which reader a file needs, told from its content and, failing that, from its name."""

import re
from pathlib import Path

from raylume.errors import RaylumeError
from raylume.reading import read_unmarked

_HEAD_BYTES = 1 << 16

# The first pattern that is found in the start of a file names the module that reads it.
_READERS = {
    "quake": rb"\A([\x1d\x1e]\0\0\0|BSP2|2PSB|[IQV]BSP|PACK|RLMP)",
    "quake.models": rb"\AID(PO|SP)[\0-\x20\x32]\0\0\0",
    "amiga": rb"\A\s*(3DG[123]|3DB1|GOUR)",
    "gltf": rb'\AglTF|\A\s*\{(?![^\0]*"(tilesets|tilewidth)")[^\0]*"(asset|accessors)"',
    "ply": rb"\Aply\s",
    "stl": rb"(?i)\A\s*solid[^\0]{0,999}(facet|endsolid)",
    "off": rb"\A\s*(#[^\r\n]*[\r\n]\s*)*+(ST)?C?N?4?n?OFF[\s\d]",
    "trimesh_models": rb"\APK\x03\x04|\A\s*<[^\0]*<(COLLADA|MeshGeometry3D)\b|\A\s*<COLLADA",
    "tiled": rb'\A\s*<|\A\s*\{[^\0]*"(layers|tilesets|tiledversion)"',
    "obj": rb"(?:\A|[\r\n])[ \t]*(v[ \t]+[-+.\dn]|mtllib\s)",
    "toml": rb"""(?:\A(?!sep=)|[\r\n])[ \t]*(\[|[\w"'.-][\w"'. -]{0,99}=)""",
    "text_grid": rb"",
}
_SUFFIXES = {
    "quake": ".bsp",
    "stl": ".stl",
    "obj": ".obj",
    "ply": ".ply",
    "off": ".off",
    "gltf": ".gltf .glb",
    "xyz": ".xyz .xyzn .xyzrgb .pts",
    "toml": ".toml",
}
"""For files whose start says nothing, such as a damaged binary STL."""

# What we have no reader for: how such a file begins, and how its name ends.
_OTHER_MODELS = {
    "an FBX file": (rb"Kaydara FBX|\s*; FBX", ".fbx"),
    "a Blender file": (rb"BLENDER", ".blend"),
    "a USD file": (rb"#usda|PXR-USDC|PK\x03\x04.{26}[^\0]{1,200}\.usd", ".usd .usda .usdc .usdz"),
    "a 3D Studio file": (rb"MM....\x02\0\n\0", ".3ds .max"),
    "a STEP file": (rb"\s*ISO-10303-21", ".step .stp .ifc"),
    "an IGES file": (None, ".iges .igs"),
    "a VRML or X3D file": (rb"#VRML|#X3D|\s*<[^\0]{0,999}X3D\b", ".wrl .vrml .x3d"),
    "an AutoCAD file": (rb"AC10\d\d|\s*0\s+SECTION", ".dxf .dwg"),
    "a SketchUp file": (None, ".skp"),
    "a Rhino file": (rb"3D Geometry File Format", ".3dm"),
    "an Alembic file": (rb"Ogawa", ".abc"),
    "a Maya file": (rb"//Maya", ".ma .mb"),
    "a Cinema 4D file": (None, ".c4d"),
    "a LightWave file": (rb"FORM....LWO", ".lwo .lws"),
    "a SolidWorks file": (None, ".sldprt .sldasm"),
    "a DirectX model": (rb"xof 03", ".x"),
    "an AMF file": (rb"\s*<[^\0]{0,999}<amf\b", ".amf"),
    "a VTK file": (rb"# vtk|\s*<[^\0]{0,999}VTKFile", ".vtk .vtp .vtu"),
    "a MagicaVoxel file": (rb"VOX ", ".vox"),
    "a model from a later game than Quake": (rb"IDST|IDP[23]", ".mdl .md2 .md3"),
    "a bare Draco file": (rb"DRACO", ".drc"),
    "an OpenCTM file": (rb"OCTM", ".ctm"),
    "a LAS point cloud": (rb"LASF", ".las .laz"),
    "an E57 point cloud": (rb"ASTM-E57", ".e57"),
    "a PCD point cloud": (rb"# \.PCD", ".pcd"),
}
_PICTURE = rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|#\?RADIANCE|v/1\x01"


def reader_of(file: Path) -> str:
    """The name of a module in this package."""
    head = read_unmarked(file, first=_HEAD_BYTES)
    if not head.strip():
        raise RaylumeError(f"{file}: the file is empty")
    if 84 + 50 * int.from_bytes(head[80:84], "little") == file.stat().st_size:
        return "stl"  # A binary STL's header may hold anything, even "solid".
    name = next(name for name, pattern in _READERS.items() if re.search(pattern, head))
    suffix = file.suffix.lower()
    if re.match(_PICTURE, head, re.DOTALL):
        raise RaylumeError(f"{file}: this is a picture, not a level, a scene or a model")
    # An archive, or XML that is no Tiled map, may be anything.
    is_unsure = (
        name == "text_grid"
        or head.startswith(b"PK")
        or (name == "tiled" and not re.search(rb"<map|\A\s*\{", head))
    )
    for what, (start, suffixes) in _OTHER_MODELS.items():
        is_named = is_unsure and suffix in suffixes.split()
        if is_named or (start and re.match(start, head, re.DOTALL)):
            raise RaylumeError(f"{file}: raylume cannot read {what}; export it as glTF or PLY")
    if name == "text_grid":
        return next((key for key, known in _SUFFIXES.items() if suffix in known.split()), name)
    return name

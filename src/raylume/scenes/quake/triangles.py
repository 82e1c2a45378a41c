"""A map as triangles, for the tracer. Flickering lights and textures stand as at time 0."""

import numpy as np

from raylume import limits
from raylume.scenes.grid_meshes import Terrain
from raylume.scenes.materials import Material
from raylume.scenes.meshes import fans
from raylume.scenes.quake.lumps import LUXEL, first_corners, spread, style_counts, texel_coordinates
from raylume.scenes.quake.map import QuakeMap
from raylume.scenes.quake.pictures import FENCE, SKY, animation_of, colored
from raylume.scenes.quake.styles import style_table

_SHEET_WIDTH = 2048


def mesh_of_map(world: QuakeMap) -> Terrain:
    lumps, counts = world.lumps, world.lumps.faces["corners"]
    frames = [world.textures[loop[0]] for loop in animation_of(list(world.textures))]
    pictures = [
        colored(t.levels_or_placeholder()[0], world.palette, t.kind == FENCE) for t in frames
    ]
    materials = [
        Material(texture=picture, pixelated=True, one_sided=True, is_sky=texture.kind == SKY)
        for texture, picture in zip(frames, pictures, strict=True)
    ]
    places = texel_coordinates(lumps).T
    sizes = np.array([(picture.shape[1], -picture.shape[0]) for picture in pictures])
    uvs = places / sizes[world.face_textures.repeat(counts)]
    sheet, sheet_uvs = light_sheet(world)

    numbers = [0, *(b.model for b in world.brushes)]
    origins = [np.zeros(3), *(b.origin for b in world.brushes)]
    models = lumps.models[numbers]
    faces = spread(models["first_face"], models["faces"])
    corners = spread(first_corners(lumps.faces)[faces], counts[faces])
    moves = np.repeat(origins, models["faces"], axis=0).repeat(counts[faces], axis=0)
    points = lumps.vertices[lumps.corners[corners]] + moves
    triangles, owner = fans(counts[faces])
    return Terrain(
        points,
        triangles[:, ::-1],
        materials,
        uvs=uvs[corners],
        face_materials=world.face_textures[faces[owner]],
        face_ids=faces[owner],
        lightmap=sheet,
        lightmap_uvs=sheet_uvs[corners],
    )


def sky_color(world: QuakeMap) -> tuple[float, ...]:
    """What stands for the map's own sky: the median colour of its first sky texture."""
    for texture in world.textures:
        if texture.kind == SKY:
            picture = colored(texture.levels_or_placeholder()[0], world.palette, False)
            return tuple(np.median(picture[..., :3], axis=(0, 1)) / 255)
    return 0, 0, 0


def light_sheet(world: QuakeMap) -> tuple[np.ndarray, np.ndarray]:
    """Every face's lightmap on one texture, in shelves, and each corner's place on it."""
    faces, lighting = world.lumps.faces, world.lumps.lighting
    maps = style_counts(faces) * (len(lighting) > 0)
    sizes = np.where(maps[:, None] > 0, world.lightmap_extents + 1, 1)
    order = np.argsort(-sizes[:, 1], kind="stable")
    shelf, x = np.divmod(
        np.cumsum(sizes[order, 0]) - sizes[order, 0], _SHEET_WIDTH - sizes[:, 0].max()
    )
    heights = sizes[order, 1][np.searchsorted(shelf, np.arange(shelf[-1] + 1))]
    limits.enforce(heights.sum(), limits.TEXTURE_SIDE, "rows of lightmaps")
    spots = np.empty_like(sizes)
    spots[order] = np.transpose([x, (np.cumsum(heights) - heights)[shelf]])

    areas = sizes.prod(axis=1)
    face, luxel = np.arange(len(faces)).repeat(areas), spread(np.zeros(len(faces), int), areas)
    is_full = (maps == 0) & ((world.face_kinds > FENCE) | (len(lighting) == 0))
    light = np.zeros((len(face), 3), np.float32) + 128 * is_full[face, None]
    strengths = style_table(world.switches.values(), world.steady)[:, 1] / 256
    for layer in range(4):
        has = np.flatnonzero(maps[face] > layer)
        own = face[has]
        light[has] += (
            lighting[faces["light"][own] + layer * areas[own] + luxel[has]]
            * strengths[faces["styles"][own, layer], None]
        )
    sheet = np.zeros((heights.sum(), _SHEET_WIDTH, 3), np.uint8)
    down, across = np.divmod(luxel, sizes[face, 0])
    sheet[spots[face, 1] + down, spots[face, 0] + across] = light.clip(0, 255)

    places = texel_coordinates(world.lumps).T
    of = np.arange(len(faces)).repeat(faces["corners"])
    inside = np.clip(places / LUXEL - world.lightmap_starts[of], 0, sizes[of] - 1)
    return sheet, (spots[of] + inside + 0.5) / (_SHEET_WIDTH, -len(sheet))

"""A map as triangles, for the tracer. Animated textures stand as at time 0."""

import numpy as np

from raylume.scenes.grid_meshes import Terrain
from raylume.scenes.materials import Material
from raylume.scenes.meshes import fans
from raylume.scenes.quake.lumps import LUXEL, first_corners, spread, texel_coordinates
from raylume.scenes.quake.map import QuakeMap
from raylume.scenes.quake.pictures import FENCE, SKY, animation_of, colored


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
    luxels = places / LUXEL - world.lightmap_starts.repeat(counts, axis=0)
    luxels[:, 1] = 1 - luxels[:, 1]  # As any mesh's v, it runs upward.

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
        lightmap_uvs=luxels[corners],
    )


def sky_color(world: QuakeMap) -> tuple[float, ...]:
    """What stands for the map's own sky: the median colour of its first sky texture."""
    for texture in world.textures:
        if texture.kind == SKY:
            picture = colored(texture.levels_or_placeholder()[0], world.palette, False)
            return tuple(np.median(picture[..., :3], axis=(0, 1)) / 255)
    return 0, 0, 0

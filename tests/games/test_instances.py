"""A kernel that turns one mesh into a copy of another."""

import raylume as rl
from raylume.games import put_instance
from raylume.rendering.engines import OwnWorld
from raylume.simd import Vec3, kernel


@kernel
def copy(world, thing, model):
    put_instance(world, thing, model, Vec3(1, 2, 3), Vec3(1, 0, 0))


def test_an_instance_takes_the_materials_into_slots_of_its_own_or_is_hidden():
    def mesh(*colors):
        corners, faces = [(0, 0, 0), (1, 0, 0), (0, 1, 0)], [(0, 1, 2)] * len(colors)
        return rl.Mesh(corners, faces, list(colors), face_materials=range(len(colors)))

    things = [mesh("red", "green"), mesh("white", "white", "white"), mesh("blue")]
    live = OwnWorld(rl.Scene(things), "raster").live
    copy(live.packed, 1, 0)
    copy(live.packed, 2, 0)
    bodies = live.world.bodies
    original, taken = (live.world.slots[first:][:2] for first in bodies["first_slot"][:2])
    assert taken["body"].tolist() == [1, 1]
    assert taken["material"].tolist() == original["material"].tolist()
    assert bodies["is_hidden"][:3].tolist() == [0, 0, 1]

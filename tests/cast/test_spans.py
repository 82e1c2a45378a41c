"""Spans through a texture, against fixed-point arithmetic."""

import numpy as np

from raylume.engines.texels import NO_WRAP, Span, put_magnified_span
from raylume.simd import kernel

SIDE = 256


@kernel
def magnified(row, x, stop, texels, u, v, u_step, v_step):
    put_magnified_span(row, x, stop, texels, Span(SIDE, NO_WRAP, u, v, u_step, v_step))


def test_fetching_each_texel_once_changes_no_pixel():
    random, texels = np.random.default_rng(0), np.arange(SIDE * SIDE, dtype=np.int32)
    for _ in range(300):
        u, v = (100 << 16) + random.choice([0, 65535, *random.integers(0, 65536, 3)], 2)
        u_step = random.choice([-1, 1]) * random.choice([4096, random.integers(257, 6553)])
        v_step = random.choice([0, 1, u_step, random.integers(-6553, 6553)])
        u_step, v_step = random.permutation([u_step, v_step])
        x, stop = sorted(random.choice([300, *random.integers(0, 300, 3)], 2))
        row = np.full(340, -1, np.int32)
        magnified(row[:300], *map(int, (x, stop)), texels, *map(int, (u, v, u_step, v_step)))
        steps = np.arange(stop - x)
        expected = (u + u_step * steps >> 16) * SIDE + (v + v_step * steps >> 16)
        np.testing.assert_array_equal(row[x:stop], expected)
        assert (row[:x] == -1).all() and (row[300:] == -1).all()

"""Makes the blue-noise dither pattern. Run it as `python tools/blue_noise.py`.

Each new point goes into the largest void that the others leave, as in Ulichney's method (1993).
"""

from pathlib import Path

import numpy as np
from PIL import Image

SIDE = 64
distance = np.minimum(np.arange(SIDE), SIDE - np.arange(SIDE))
bump = np.exp(-(distance[:, None] ** 2 + distance**2) / (2 * 1.7**2))
crowding = np.random.default_rng(1).random((SIDE, SIDE)) * 1e-3
levels = np.zeros((SIDE, SIDE), np.uint8)
for rank in range(SIDE * SIDE):
    place = np.unravel_index(crowding.argmin(), crowding.shape)
    levels[place] = rank * 256 // SIDE**2
    crowding += np.roll(bump, place, (0, 1))
    crowding[place] = np.inf
Image.fromarray(levels).save(Path(__file__).parents[1] / "src/raylume/film/blue_noise.png")

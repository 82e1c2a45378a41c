"""Textures and their mipmaps, into the atlas."""

from typing import NamedTuple

import numpy as np

from raylume import limits
from raylume.scenes.sprites import Flipbook
from raylume.scenes.textures import Texture
from raylume.world.atlas import LEVELS, Atlas, Flip, Mip
from raylume.world.packing.mipmaps import dim, fill_mips, mip_layout
from raylume.world.packing.pools import Pool, Shared, row

_START = np.array([1, 0, 0, 0], np.int32)
_SPARED = 8


class Look(NamedTuple):
    """How a texture goes into an atlas."""

    texture: Texture
    keeps_holes: bool = True
    brightness: float = 1.0
    keeps_alpha: bool = False  # all of it, for blending
    cutoff: int = 128  # the least alpha that is not a hole

    @property
    def hole_cutoff(self) -> int:
        """`cutoff` if there are holes, or else 0."""
        return self.cutoff if self.keeps_holes and self.texture.least_alpha < self.cutoff else 0


Run = tuple[Look, ...]


class _Chain(NamedTuple):
    """One look's texels at every level."""

    start: int
    length: int
    mips: np.ndarray  # int32 (LEVELS, 4)


class AtlasPacker:
    """Gives looks numbers, and stores equal ones once.

    Equal runs of looks share their numbers: see `runs`. One that is to be repainted has its own.
    """

    def __init__(self) -> None:
        self._texels = Pool(lambda count: np.zeros(count, np.int32))
        self._mips = Pool(lambda count: Mip.zeros(count, LEVELS), 1)
        self._texels.take(1)  # HOLE
        self._chains = Shared(self._make_chain, self._free_chain, _SPARED)
        self.runs: Shared[Run, int] = Shared(self.add, lambda run, at: self.remove(at, len(run)))
        self._looks: dict[int, Look] = {}
        self._flips: dict[int, tuple[int, ...]] = {}
        self._flip_rows: np.ndarray | None = None
        self._pixel_count = 0

    @property
    def chains(self) -> dict[Look, _Chain]:
        return self._chains.values

    def atlas(self) -> Atlas:
        if self._flip_rows is None:
            self._flip_rows = np.array(list(self._flips.values()), Flip.dtype)
        return Atlas(self._texels.array, self._mips.array, self._flip_rows)

    def add(self, run: Run) -> int:
        """The number of the first look; the others follow it."""
        first = self._mips.take(len(run))
        self.repaint(first, run)
        return first

    def repaint(self, first: int, run: Run) -> None:
        for number, look in enumerate(run, first):
            if (old := self._looks.get(number)) != look:
                self._show(number, look)
                self._let_go(old)

    def remove(self, first: int, count: int) -> None:
        for number in range(first, first + count):
            self._set_flip(number, None)
            self._let_go(self._looks.pop(number))
        self._mips.give_back(first, count)

    def _show(self, number: int, look: Look) -> None:
        if isinstance(book := look.texture, Flipbook):
            first = self.runs.acquire(_frames(look))
            mips = self._mips.array[first].view(np.int32)
            flip = row(Flip, texture=number, first=first, frames=len(book.frames), fps=book.fps)
        else:
            mips, flip = self._chains.acquire(look).mips.ravel(), None
        self._mips.array[number].view(np.int32)[:] = mips
        self._looks[number] = look
        self._set_flip(number, flip)

    def _set_flip(self, number: int, flip: tuple[int, ...] | None) -> None:
        if self._flips.pop(number, None) or flip:
            self._flips |= {number: flip} if flip else {}
            self._flip_rows = None

    def _let_go(self, look: Look | None) -> None:
        if look is not None and isinstance(look.texture, Flipbook):
            self.runs.release(_frames(look))
        elif look is not None:
            self._chains.release(look)

    def _make_chain(self, look: Look) -> _Chain:
        pixels = look.texture.width * look.texture.height
        if self._pixel_count + pixels > limits.SCENE_TEXELS:
            self._chains.free_unused()
        self._pixel_count += pixels
        limits.enforce(
            self._pixel_count, limits.SCENE_TEXELS, "texels in all of a scene's textures"
        )
        texture = look.texture
        mips, length = mip_layout(texture.width, texture.height)
        start = self._texels.take(length)
        texels = self._texels.array[start : start + length]
        if look.brightness == 1:
            fill_mips(texels, texture.pixels, look.hole_cutoff, look.keeps_alpha)
        else:
            self._copy_dimmed(look, start, length)
        return _Chain(start, length, mips + _START * start)

    def _copy_dimmed(self, look: Look, start: int, length: int) -> None:
        plain = look._replace(brightness=1.0)
        source = self._chains.acquire(plain).start
        texels = self._texels.array
        dim(texels[start : start + length], texels[source : source + length], look.brightness)
        self._chains.release(plain)

    def _free_chain(self, look: Look, chain: _Chain) -> None:
        self._pixel_count -= look.texture.width * look.texture.height
        self._texels.give_back(chain.start, chain.length)


def _frames(look: Look) -> Run:
    assert isinstance(look.texture, Flipbook)
    return tuple([look._replace(texture=frame) for frame in look.texture.frames])

"""What an engine gives the rest of raylume."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from raylume.simd import Packed, inline
from raylume.world.live import LiveWorld
from raylume.world.packing.pools import repacked


class Stage(ABC):
    """An engine, set up for one world.

    The tuple that it packs has the `world` and four functions among its fields:

    - `update(stage)`: after a game has moved things;
    - `count_parts(width, height, threads)`: how many pieces a picture is drawn in;
    - `prepare(stage, view, scratch)`: once a picture on each thread. It returns 0, or the number
      of a reason in `refusals`;
    - `draw(stage, view, canvas, scratch, part)`.
    """

    refusals: ClassVar[dict[int, str]] = {}
    pixels_per_thread: ClassVar[int]
    """With less to draw than this, waking a thread costs more than it saves."""
    takes_samples: ClassVar[bool] = False
    """Otherwise it draws once for each sample, and the film sums the pictures."""
    smooths_edges: ClassVar[bool] = False
    """It does take adaptive samples itself, for a canvas that has only pixels."""
    writes_linear: ClassVar[bool] = False
    """Otherwise the film works out `canvas.linear` from the pixels."""
    writes_albedo: ClassVar[bool] = False
    """Otherwise the tracer draws it."""
    clips_far: ClassVar[bool] = False
    """Otherwise the sky is put in afterwards, where the depth is beyond `view.far`."""
    keeps_tallies: ClassVar[bool] = False
    """Its samples are random, and add up in `canvas.tallies`. It draws only colour and light."""

    def __init__(self, live: LiveWorld) -> None:
        self._version = -1
        self._packed: Any = None

    def packed(self, live: LiveWorld) -> Packed:
        """For the world as it stands. A stage does not hold its world, which holds it."""
        if self._version != live.version:
            self._packed, self._version = repacked(self._packed, self.pack(live)), live.version
        return self._packed

    @abstractmethod
    def pack(self, live: LiveWorld) -> Any:
        """The tuple. It is called after every edit, so it should do little."""

    @abstractmethod
    def scratch(self, live: LiveWorld, width: int, height: int) -> Any:
        """Working memory for one thread, for pictures up to this size."""

    @abstractmethod
    def refitted(self, live: LiveWorld, scratch: Any) -> Any:
        """The same, with new arrays for those whose sizes follow the world's."""


@inline
def nothing_to_update(stage: Any) -> None:
    pass

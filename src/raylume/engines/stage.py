"""What an engine gives the rest of raylume."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from raylume.scenes.movable import Movable
from raylume.simd import Packed, inline


class Stage(ABC):
    """A scene, packed for one engine.

    The packed tuple has the world's `up` and four functions among its fields:

    - `update(world)`: after a game has moved things;
    - `count_parts(width, height, threads)`: how many pieces a picture is drawn in;
    - `prepare(world, view, scratch)`: once a picture on each thread. It returns 0, or the number
      of a reason in `refusals`;
    - `draw(world, view, canvas, scratch, part)`.

    A stage keeps no reference to its scene, so that both are freed together.
    """

    refusals: ClassVar[dict[int, str]] = {}
    pixels_per_thread: ClassVar[int]
    """With less to draw than this, waking a thread costs more than it saves."""
    takes_samples: ClassVar[bool] = False

    def __init__(self, movables: Sequence[Movable]) -> None:
        self._movables = movables
        self._latest: tuple[list[dict[str, Any]] | None, Any] = None, None

    def world(self) -> Packed:
        """The scene as it stands now. A frame that is being drawn keeps the one that it took."""
        states = [movable.state for movable in self._movables]
        packed_states, packed = self._latest
        if states != packed_states:
            packed = Packed(self.pack(states))
            self._latest = states, packed
        return packed

    @abstractmethod
    def pack(self, states: list[dict[str, Any]]) -> Any:
        """A new tuple with its own copy of all that can move."""

    @abstractmethod
    def scratch(self, width: int, height: int) -> Any:
        """Working memory for one thread, for pictures up to this size."""


@inline
def nothing_to_update(world: Any) -> None:
    pass

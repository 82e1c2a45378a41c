"""A large kernel is cut into pieces, so that LLVM works on some while Numba translates the rest.

A cut depends only on the routine that it is made at. So every computer makes the same code, and
kernels that call the same routine share its piece.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from raylume.simd.backend.lowering import Library

_FEWEST_LINES = 4000
"""Of IR in a routine and its helpers. A call of one so long costs nothing beside its work."""


class Piece(NamedTuple):
    """The IR of the functions of one object file, and the names of those that others call."""

    texts: tuple[str, ...]
    exported: tuple[str, ...]


def needed_by(caller: Library, stops_at_cuts: bool) -> list[Any]:
    """A library, and those of all that its functions call. Callees come first."""
    found: dict[Any, None] = {}

    def visit(library: Any) -> None:
        for callee in library._linking_libraries if isinstance(library, Library) else ():
            if callee not in found and not (stops_at_cuts and piece_at(callee)):
                visit(callee)
        found[library] = None

    visit(caller)
    return list(found)


def piece_at(library: Any) -> Piece | None:
    return getattr(library, "piece", None)


def piece_of(library: Library, exported: list[str], stops_at_cuts: bool) -> Piece:
    texts = [text for one in needed_by(library, stops_at_cuts) for text in _texts(one)]
    return Piece(tuple(dict.fromkeys(texts)), tuple(exported))


def cut_if_long(library: Library, name: str) -> None:
    """Give a routine's library its `piece`."""
    piece = piece_of(library, [name], stops_at_cuts=True)
    if sum(text.count("\n") for text in piece.texts) >= _FEWEST_LINES:
        library.piece = piece


def _texts(library: Any) -> Iterator[str]:
    if isinstance(library, Library):
        yield from library.texts
    else:  # One of Numba's own functions, already linked with what it needs.
        # LLVM would drop it while linking a part of the kernel that does not call it.
        yield str(library._get_module_for_linking()).replace("linkonce_odr", "weak_odr")

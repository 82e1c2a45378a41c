"""A loaded model that remembers its file's tree of named nodes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from raylume.checks import Point
from raylume.scenes.rigs import Rig
from raylume.scenes.scene import Scene
from raylume.scenes.things import Group, Part, Thing


@dataclass(frozen=True, eq=False)
class Branch:
    """A named node, and where its origin lies in the model."""

    name: str
    origin: Point
    parent: "Branch | None"


class Model(Scene):
    """Its objects are a flat list, each placed in the model's axes. A `Group` of it is a tree."""

    def __init__(
        self, branches: dict[Thing, Branch | None], rig: Rig | None, *args: Any, **settings: Any
    ) -> None:
        super().__init__(list(branches), *args, **settings)
        self._branches, self._rig = branches, rig

    def _rigs(self) -> list[Rig]:
        """Its own too, whose animations may move only a camera or a light."""
        return [*filter(None, [self._rig]), *super()._rigs()]

    def as_parts(self) -> list[Part]:
        members: dict[Branch | None, list[Thing | Branch]] = {None: []}
        for thing in self.things:
            member: Thing | Branch = thing
            branch = self._branches.get(thing)
            while branch is not None and branch not in members:
                members[branch] = [member]
                member, branch = branch, branch.parent
            members[branch].append(member)
        return [_part(member, members, np.zeros(3)) for member in members[None]]


def _part(member: Thing | Branch, members: dict[Any, list[Any]], above: np.ndarray) -> Thing:
    """Its `position` is its node's origin, so that it turns about that. `above` is its group's."""
    if isinstance(member, Thing):
        return _about(member, above, np.zeros(3))
    origin, (first, *others) = np.array(member.origin), members[member]
    if isinstance(first, Thing) and first.name == member.name and not others:
        return _about(first, origin, origin - above)
    parts = [_part(each, members, origin) for each in members[member]]
    return Group(parts, name=member.name, position=origin - above)


def _about(thing: Thing, origin: np.ndarray, position: np.ndarray) -> Thing:
    matrix = np.array(thing.matrix)
    matrix[:, 3] -= origin
    return thing.instance(transform=matrix, position=position, rotation=(0, 0, 0), scale=1)

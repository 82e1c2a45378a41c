"""The records of a tree."""

from typing import Annotated, NamedTuple

import numpy as np

from raylume.simd import Array, Floats, Record, Vec3, i32, inline, packet_field, ramp, select, splat

TREE_DEPTH = 64
STACK_SIZE = 3 * TREE_DEPTH + 8

Four = Annotated[Array, np.int32, 4]
FourFloats = Annotated[Floats, packet_field(np.float32, 4)]


class Node(Record):
    """Four boxes, laid out so that one packet of four tests them all: 128 bytes."""

    planes: Annotated[Array, np.float32, 6, 4]  # low x, y, z, then high x, y, z
    children: Four  # a node, or ~leaf
    unused: Four


class Leaf(Record):
    """Up to four triangles, in 192 bytes. A spare place has infinite corners and the first face."""

    corners: Annotated[Array, np.float32, 3, 3, 4]  # corner, axis, triangle
    slack: Annotated[Array, np.float32, 4]  # bounds the rounding in a depth times an area
    faces: Four
    materials: Four


class Build(NamedTuple):
    """What the tree's builder works on."""

    boxes: Array  # float32 (N, 8): low x, y, z, its item, high x, y, z, its longest side
    order: Array  # int32 (N,): the items, in the order of the leaves
    nodes: Array
    leaves: Array  # int32 (N, 2): a range of `order`
    counts: Array  # int64: items, nodes, leaves
    leaf_size: int


class Tree(Record):
    """Where a model's nodes and leaves begin, and how many it has."""

    nodes: i32
    leaves: i32
    node_count: i32
    leaf_count: i32


class Ray(NamedTuple):
    origin: Vec3
    direction: Vec3


@inline
def as_packet(vector: Vec3) -> Floats:
    """x, y, z and 0."""
    lane, wide = ramp(4), splat(vector, 4)
    return select(lane == 0, wide.x, select(lane == 1, wide.y, select(lane == 2, wide.z, 0.0)))


@inline
def xyz(packet: Floats) -> Vec3:
    """The first three lanes, as scalars."""
    return Vec3(packet[0], packet[1], packet[2])

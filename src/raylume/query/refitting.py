"""Fitting a tree's boxes to items that have moved, which costs a tenth of building it again."""

from raylume.simd import INF, Array, greater, greatest, least, load, maximum, routine, total

POOR = 1.6
"""A tree whose cost has grown by this factor since it was built is built again."""


@routine
def refit(nodes: Array, boxes: Array, ranges: Array) -> float:
    """Leaf N's box is `boxes[ranges[N, 0]]`, or `boxes[N]` if there are no ranges.

    Returns the tree's cost: the area of all its boxes, over that of the whole.
    """
    area = 0.0
    for number in range(len(nodes) - 1, -1, -1):  # A child comes after its parent.
        planes, children = nodes[number].planes, nodes[number].children
        for place in range(4):
            child = children[place]
            if planes[0, place] == INF:
                continue
            for axis in range(3):
                if child < 0:
                    box = boxes[ranges[~child, 0] if len(ranges) else ~child]
                    planes[axis, place], planes[3 + axis, place] = box[axis], box[4 + axis]
                else:
                    planes[axis, place] = least(load(nodes[child].planes[axis], 0, 4))
                    planes[3 + axis, place] = greatest(load(nodes[child].planes[3 + axis], 0, 4))
        x = greater(load(planes[3], 0, 4) - load(planes[0], 0, 4), 0.0)
        y = greater(load(planes[4], 0, 4) - load(planes[1], 0, 4), 0.0)
        z = greater(load(planes[5], 0, 4) - load(planes[2], 0, 4), 0.0)
        area += total(x * (y + z) + y * z)
    root, sides = nodes[0].planes, 0.0
    for axis in range(3):
        side = greatest(load(root[3 + axis], 0, 4)) - least(load(root[axis], 0, 4))
        sides = maximum(sides, side)
    return area / maximum(sides * sides, 1e-300)

"""Where the camera starts in a grid level that does not say."""

import numpy as np

_MOST_LINES = 256
"""The rows, and the columns, that are searched for a good view: those nearest the middle."""
_LONG_VIEW = 12


def good_view(cells: np.ndarray, doors: list[tuple[int, int]]) -> tuple[float, float, float]:
    """x, y and yaw: down a long clear row or column toward a wall, amid the other walls."""
    blocked = cells != 0
    for x, y in doors:
        blocked[y, x] = True
    best = -np.inf, (-1.5, len(cells) / 2, 0.0)  # With no empty cell, look on from outside.
    for lines, yaw in ((blocked, 0.0), (blocked.T, 90.0)):
        counts = lines.sum(axis=1)
        middle = np.average(np.arange(len(lines)), weights=counts + 1e-9)
        tried = np.flatnonzero(counts < lines.shape[1])
        tried = np.sort(tried[np.argsort(abs(tried - middle))[:_MOST_LINES]])
        edges = np.diff(np.pad(lines[tried], ((0, 0), (1, 1)), constant_values=True).view(np.int8))
        (place, first), (_, end) = np.nonzero(edges < 0), np.nonzero(edges > 0)
        line = tried[place]
        run = np.minimum(end - first, _LONG_VIEW)
        is_backward = (end == lines.shape[1]) & (first > 0)
        sees_wall = is_backward | (end < lines.shape[1])
        scores = run + sees_wall * _LONG_VIEW - abs(line - middle) / len(lines)
        if len(scores) and scores[n := scores.argmax()] > best[0]:
            along = first[n] + run[n] - 0.5 if is_backward[n] else end[n] - run[n] + 0.5
            x, y = (line[n] + 0.5, along) if yaw else (along, line[n] + 0.5)
            best = scores[n], (x, y, yaw + 180 * is_backward[n])
    return best[1]

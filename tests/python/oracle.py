"""Histograms of cells in plain numpy and float64, by other formulas than isobin's kernels use.

A mesh is `points`, (n, 2) or (n, 3), and `cells`, a dict from a shape in PIECES to an (m, corners)
array of point indices in VTK order. A histogram has len(edges) + 1 entries: underflow, the bins,
overflow.
"""

import itertools

import numpy as np

PIECES = {
    "tetrahedron": ["0123"],
    "hexahedron": ["0126", "0236", "0376", "0746", "0456", "0516"],
    "wedge": ["0125", "0345", "0415"],
    "pyramid": ["0124", "0234"],
    "triangle": ["012"],
    "quadrilateral": ["012", "023"],
}
AS_HEXAHEDRON = {
    "tetrahedron": "01223333",
    "hexahedron": "01234567",
    "wedge": "01223455",
    "pyramid": "01234444",
}
UNIT_CUBE = np.array(
    [
        [0, 0, 0],
        [1, 0, 0],
        [1, 1, 0],
        [0, 1, 0],
        [0, 0, 1],
        [1, 0, 1],
        [1, 1, 1],
        [0, 1, 1],
    ]
)


def _corners(cells, digits):
    return cells[:, [int(digit) for digit in digits]]


def _in_space(points):
    points = np.asarray(points, dtype=np.float64)
    return np.pad(points, [(0, 0), (0, 3 - points.shape[1])])


def grid_cells(shape):
    """The cells of a grid of points with a 2D or 3D array shape, both numbered in C order."""
    index = np.arange(np.prod(shape)).reshape(shape)
    corners = [
        index[tuple(slice(o, n - 1 + o) for o, n in zip(offset[::-1], shape, strict=True))].ravel()
        for offset in UNIT_CUBE[: 2 ** len(shape), : len(shape)]
    ]
    return {"hexahedron" if len(shape) == 3 else "quadrilateral": np.stack(corners, axis=1)}


def grid_points(*axes):
    """The points, in C order, of the grid that has these coordinates on its axes, slowest first.

    The first column belongs to the last axis, so (z, y, x) gives points (x, y, z).
    """
    return np.stack([a.ravel() for a in np.meshgrid(*axes, indexing="ij")][::-1], axis=1)


def simplex_sizes(corners):
    """The volumes of (m, 4, 3) tetrahedra or the areas of (m, 3, 3) triangles."""
    sides = corners[:, 1:] - corners[:, :1]
    normals = np.cross(sides[:, 0], sides[:, 1])
    if corners.shape[1] == 3:
        return np.linalg.norm(normals, axis=1) / 2
    return np.abs((normals * sides[:, 2]).sum(axis=1)) / 6


def share_below(values, level):
    """The share of each simplex in which a linear field with sorted corner values is below `level`.

    This is the B-spline recurrence: a simplex's share is a convex combination of those of the faces
    without its highest and its lowest corner.
    """
    shares = (values < level).astype(np.float64)
    for order in range(1, values.shape[1]):
        low, high = values[:, :-order], values[:, order:]
        weight = np.clip((level - low) / np.where(high > low, high - low, 1), 0, 1)
        shares = shares[:, 1:] + weight * (shares[:, :-1] - shares[:, 1:])
    return shares[:, 0]


def simplex_histogram(sizes, values, edges):
    """The histogram of simplices with these sizes and (m, 3) or (m, 4) finite corner values."""
    values = np.sort(np.asarray(values, dtype=np.float64), axis=1)
    # Most simplices lie in one bin, and go there whole.
    is_whole = np.searchsorted(edges, values[:, 0], side="left") == np.searchsorted(
        edges, values[:, -1], side="right"
    )
    is_whole |= values[:, 0] == values[:, -1]
    result = value_histogram(values[is_whole, 0], sizes[is_whole], edges)
    values, sizes = values[~is_whole], sizes[~is_whole]
    low, high = values[:, 0].copy(), values[:, -1].copy()
    previous = np.zeros(len(sizes))
    for k, edge in enumerate(edges):
        shares = (low < edge).astype(np.float64)
        cut = (low < edge) & (edge < high)
        shares[cut] = share_below(values[cut], edge)
        result[k] += np.sum(sizes * (shares - previous))
        previous = shares
    result[-1] += np.sum(sizes * (1 - previous))
    return result


def point_histogram(points, cells, values, edges):
    """The histogram of a field on the points. A cell with a non-finite corner value is left out."""
    points, values = _in_space(points), np.ravel(values)
    result = np.zeros(len(edges) + 1)
    for shape, corners in cells.items():
        valid = corners[np.isfinite(values[corners]).all(axis=1)]
        pieces = np.concatenate([_corners(valid, piece) for piece in PIECES[shape]])
        result += simplex_histogram(simplex_sizes(points[pieces]), values[pieces], edges)
    return result


def cell_volumes(points, shape, corners):
    """The true volumes of cells of one shape: trilinear, by a Gauss rule that is exact for them."""
    points = _in_space(points)
    if shape not in AS_HEXAHEDRON:
        return sum(simplex_sizes(points[_corners(corners, piece)]) for piece in PIECES[shape])
    vertices = points[_corners(corners, AS_HEXAHEDRON[shape])]
    vertices = vertices - vertices[:, :1]
    total = np.zeros(len(corners))
    for at in itertools.product(0.5 + np.array([-1, 1]) / np.sqrt(12), repeat=3):
        factors = np.where(UNIT_CUBE, at, 1 - np.array(at))
        slopes = (2 * UNIT_CUBE - 1) * factors.prod(axis=1, keepdims=True) / factors
        total += np.linalg.det(slopes.T @ vertices) / 8
    return np.abs(total)


def value_histogram(values, weights, edges):
    """The histogram of cell or particle values, each with its weight. NaN is left out."""
    values = np.ravel(values).astype(np.float64)
    weights = np.broadcast_to(np.ravel(weights), values.shape)
    slots = np.searchsorted(edges, values, side="right") - (values == edges[-1])
    known = ~np.isnan(values)
    order = np.argsort(slots[known], kind="stable")
    bounds = np.searchsorted(slots[known][order], np.arange(1, len(edges) + 1))
    # np.sum adds pairwise, which keeps millions of equal weights accurate.
    return np.array([np.sum(part, dtype=np.float64) for part in np.split(weights[known][order], bounds)])

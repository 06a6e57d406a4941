"""The oracle itself, on cases with known answers."""

import numpy as np
import oracle
import pytest


@pytest.mark.parametrize(
    ("values", "level", "share"),
    [
        ((0, 0, 0, 1), 0.5, 7 / 8),
        ((0, 0, 1, 1), 0.25, 5 / 32),
        ((0, 1, 1, 1), 0.5, 1 / 8),
        ((0, 1, 2, 3), 1, 1 / 6),
        ((0, 1, 1), 0.5, 1 / 4),
    ],
)
def test_share_of_one_simplex(values, level, share):
    assert oracle.share_below(np.array([values], float), level)[0] == pytest.approx(share, rel=1e-14)


def test_sum_of_the_coordinates_in_a_cube():
    points = oracle.grid_points(*(np.linspace(0, 1, n) for n in (3, 4, 5)))
    cells = oracle.grid_cells((3, 4, 5))
    found = oracle.point_histogram(points, cells, points.sum(axis=1), [0, 1, 2, 3])
    assert found == pytest.approx([0, 1 / 6, 2 / 3, 1 / 6, 0], abs=1e-14)
    for edges, expected in [([0, 1, 2], [0, 0, 1, 0]), ([0, 1], [0, 1, 0])]:
        assert oracle.point_histogram(points, cells, np.ones(60), edges) == pytest.approx(expected)


def test_true_volume_of_a_cube_with_one_corner_raised():
    points = oracle.UNIT_CUBE.astype(float)
    points[6, 2] = 2
    assert oracle.cell_volumes(points, "hexahedron", np.arange(8)[None]) == pytest.approx([1.25])


def test_last_bin_holds_its_upper_edge():
    found = oracle.value_histogram([-1, 0, 1, 2, 3, np.nan], 1, [0, 1, 2])
    assert found.tolist() == [1, 1, 2, 1]

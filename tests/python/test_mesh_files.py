"""A VTKHDF file with what no real one in the corpus has, through `isobin run`."""

import os
import subprocess

import h5py
import numpy as np
import oracle
import pytest

pytestmark = pytest.mark.skipif("ISOBIN" not in os.environ, reason="needs the program in ISOBIN")

SHAPE = (3, 4, 5)
SPACING = np.array([1.0, 2.0, 0.5])


def add_image(top, name, origin, direction, random):
    """Returns its points, the cells that are not hidden, and its values."""
    block = top.create_group(name)
    block.attrs.update(
        Type="ImageData",
        WholeExtent=[1, 5, 0, 3, -1, 1],
        Origin=origin,
        Spacing=SPACING,
        Direction=np.ravel(direction),
    )
    block["PointData/p"] = values = random.random(SHAPE)
    hidden = np.zeros(SHAPE, np.uint8)
    hidden[0, 0, 0] = 2
    block["PointData/vtkGhostType"] = hidden
    indices = oracle.grid_points(np.arange(-1, 2), np.arange(4), np.arange(1, 6))
    cells = {"hexahedron": oracle.grid_cells(SHAPE)["hexahedron"][1:]}
    return origin + (indices * SPACING) @ np.transpose(direction), cells, values.ravel()


def test_mirrored_and_turned_images_beside_a_wall(tmp_path):
    random = np.random.default_rng(1)
    with h5py.File(tmp_path / "blocks.vtkhdf", "w") as file:
        top = file.create_group("VTKHDF")
        top.attrs.update(Type="MultiBlockDataSet", Version=[2, 8])
        images = [
            add_image(top, "mirrored", [0, 0, 0], [[0, -1, 0], [0, 0, 1], [-1, 0, 0]], random),
            add_image(top, "turned", [9, 0, 0], [[0.6, -0.8, 0], [0.8, 0.6, 0], [0, 0, 1]], random),
        ]
        wall = top.create_group("wall")
        wall.attrs.update(Type="ImageData", WholeExtent=[0, 2, 0, 3, 0, 0], Origin=[0, 0, 0], Spacing=SPACING)

    field = "8 * p + x + 2 * y + 3 * z"
    subprocess.run(
        [os.environ["ISOBIN"], "run", "blocks.vtkhdf", "--field", field, "-o", "result.h5"],
        cwd=tmp_path,
        check=True,
    )
    with h5py.File(tmp_path / "result.h5") as result:
        histogram = result["histogram"]
        expected = sum(
            oracle.point_histogram(points, cells, 8 * values + points @ [1, 2, 3], histogram["x_edges"][:])
            for points, cells, values in images
        )
        assert histogram["volume"][:].sum() == pytest.approx(46, rel=1e-12)
        assert histogram["volume"][:] == pytest.approx(expected[1:-1], rel=0, abs=46e-12)
        assert histogram["excluded/ghost"][()] == 2
        assert histogram["excluded/lower_dimension"][()] == 6

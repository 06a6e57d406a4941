"""Three real data sets against tables made in float64. Run with -s to see the digests."""

import h5py
import numpy as np
import oracle
import pytest
from program import DEVICE, SHARED, Result, needs_corpus, refusal, write

pytestmark = [
    needs_corpus,
    pytest.mark.usefixtures("scratch"),
]

FIN = SHARED / "corpus/plain/bluntfin_cells.h5"
FIN_JOB = ["--field", "density", "--kappa", "energy,momentum_x"]


def table(name):
    return np.genfromtxt(SHARED / "expected" / name, delimiter=",", names=True)


def run(title, expected, *words):
    result = Result(*words)
    print(f"\n{title} on {DEVICE}: {result.digest}")
    assert np.array_equal(result["x_edges"], expected["lower"][1:])
    assert result.only.attrs["same_bits"] == 1
    return result


def check_bound(result, series, expected, corner_values, cell_totals):
    """A bin may err by a share of the total of the cells whose values reach it."""
    tolerance = {"single": 1e-5, "double": 1e-12}[result.only.attrs["precision"]]
    low, high = corner_values.min(axis=1).astype(float), corner_values.max(axis=1).astype(float)
    reach = np.array([cell_totals[(low <= row["upper"]) & (high >= row["lower"])].sum() for row in expected])
    found = result.with_flows(series)
    error = np.abs(found - expected[series]) / reach
    print(f"{series}: the worst bin errs by {error.max():.2g} of its cells' total")
    assert error.max() <= tolerance
    assert found.min() >= 0
    assert found[0] == found[-1] == 0
    assert result[f"in_range/{series}"] == pytest.approx(expected[series].sum(), rel=tolerance, abs=0)


@pytest.fixture(scope="module")
def fin():
    with h5py.File(FIN) as file:
        return {name: dataset[()] for name, dataset in file.items()}


@pytest.fixture(scope="module")
def fin_totals(fin):
    """The volume and kappa of each cell."""
    volume, kappa = 0, 0
    for piece in oracle.PIECES["hexahedron"]:
        corners = [int(digit) for digit in piece]
        points, f, g = (fin[name][:, corners].astype(float) for name in ("vertices", "energy", "momentum_x"))
        volume += oracle.simplex_sizes(points[..., :3])
        # V (grad f x grad g) is a sixth of the sides, combined by the cross product of the fields' steps.
        sides = points[:, 1:, :3] - points[:, :1, :3]
        mix = np.cross(f[:, 1:] - f[:, :1], g[:, 1:] - g[:, :1])
        kappa += np.linalg.norm(np.einsum("ns,nsx->nx", mix, sides), axis=1) / 6
    return {"volume": volume, "kappa": kappa}


def test_blunt_fin(fin, fin_totals):
    expected = table("bluntfin_density.csv")
    result = run("blunt fin", expected, FIN, *FIN_JOB)
    assert result.only.attrs["precision"] == "single"
    for series, totals in fin_totals.items():
        check_bound(result, series, expected, fin["density"], totals)


def test_blunt_fin_as_a_curvilinear_grid(fin, fin_totals):
    expected = table("bluntfin_density.csv")
    path = SHARED / "corpus/vtkhdf/gen_bluntfin_structured.vtkhdf"
    result = run("blunt fin as a grid", expected, path, "--field", "Density", "--set", "mesh=grid")
    assert "curvilinear" in result.summary
    check_bound(result, "volume", expected, fin["density"], fin_totals["volume"])


def test_blunt_fin_in_lexicographic_order(fin):
    write("fin.h5", **{name: values[:, [0, 1, 3, 2, 4, 5, 7, 6]] for name, values in fin.items()})
    assert "corner_order" in refusal("fin.h5", *FIN_JOB, "--device", DEVICE, status=3)
    ordered = Result("fin.h5", *FIN_JOB, "--set", "corner_order=lexicographic")
    assert ordered.digest == Result(FIN, *FIN_JOB).digest


def test_iron_protein():
    expected = table("ironprot_scalars.csv")
    path, field = SHARED / "corpus/vtkhdf/gen_ironprot_image.vtkhdf", "/VTKHDF/PointData/scalars"
    result = run("iron protein", expected, path, "--field", field, "--set", "mesh=grid")
    with h5py.File(path) as file:
        values = file[field][()]
    corner_values = values.ravel()[oracle.grid_cells(values.shape)["hexahedron"]]
    check_bound(result, "volume", expected, corner_values, np.ones(len(corner_values)))
    assert Result(path, "--field", "scalars").digest == result.digest


def test_arepo():
    expected = table("arepo_density.csv")
    path = SHARED / "corpus/gadget/reduced_snap_247.hdf5"
    job = ["--field", "/PartType0/Density", "--weight", "mass=/PartType0/Masses"]
    result = run("AREPO", expected, path, *job)
    for series in ("count", "mass"):
        assert np.array_equal(result.with_flows(series), expected[series])

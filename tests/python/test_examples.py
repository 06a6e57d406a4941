"""The jobs in data/ give the answers that the cookbook promises."""

import math
import os

import h5py
import numpy as np
import oracle
import pytest
from program import ROOT, Result, isobin, slots_of

pytestmark = pytest.mark.usefixtures("scratch")

DATA = ROOT / "data"


def read(name, *paths):
    with h5py.File(DATA / name) as file:
        return [file[path][()].astype(np.float64) for path in paths]


def test_the_gyroid():
    result = Result(DATA / "gyroid.toml")
    axis = np.linspace(0, 1, 33)
    (h,) = read("gyroid.h5", "h")
    points, cells = oracle.grid_points(axis, axis, axis), oracle.grid_cells(h.shape)
    expected = oracle.point_histogram(points, cells, h, result["x_edges"])
    np.testing.assert_allclose(result.with_flows("volume"), expected, rtol=1e-5)
    assert result["in_range/volume"] == pytest.approx(1, rel=1e-5)
    assert result["kappa"].min() > 0


def test_heat_release_conditional_on_mixture_fraction():
    result = Result(DATA / "flame.toml")
    *axes, rho, heat = read("flame.h5", "grid/z", "grid/y", "grid/x", "rho", "heat_release")
    cells = oracle.grid_cells(rho.shape)["hexahedron"]
    pieces = np.vstack([cells[:, [int(digit) for digit in piece]] for piece in oracle.PIECES["hexahedron"]])
    volumes = oracle.simplex_sizes(oracle.grid_points(*axes)[pieces])
    for binned, integrand in [
        (result["mass"], rho),
        (result["mean/heat_release"] * result["volume"], heat),
        (result["mean/favre"] * result["mass"], rho * heat),
    ]:
        assert binned.sum() == pytest.approx(
            volumes @ integrand.ravel()[pieces].mean(axis=1), rel=1e-12, abs=0
        )

    # The model's ripple along x averages out. Linear pieces flatten its peak by a few percent.
    model = 1e9 * np.exp(-(((result["x"] - 0.3) / 0.15) ** 2))
    np.testing.assert_allclose(result["mean/heat_release"], model, rtol=0, atol=0.05 * model.max())


def test_a_phase_diagram_for_each_snapshot():
    result = Result(DATA / "phase.toml")
    assert list(result["time"]) == [0.25, 0.5, 1]
    for step, scale_factor in enumerate(result["time"]):
        paths = [f"PartType0/{name}" for name in ("Density", "InternalEnergy", "Masses")]
        density, energy, masses = read(f"snapshot_{step:03}.hdf5", *paths)
        n_h = 0.76 * density * 6.77e-22 * 0.7**2 / scale_factor**3 / 1.6726e-24
        temperature = 2 / 3 * energy * 1e10 * 0.59 * 1.6726e-24 / 1.3807e-16
        rows, columns = slots_of(n_h, result["x_edges"]) - 1, slots_of(temperature, result["y_edges"]) - 1
        weights = masses * 1e10 / 0.7
        expected = [[math.fsum(weights[(rows == i) & (columns == j)]) for j in range(30)] for i in range(45)]
        assert result["mass"][step].tolist() == expected
        assert result["in_range/count"][step] == 2000


def test_many_steps_need_only_the_kernels_of_one(scratch, monkeypatch):
    """The steps differ in `time`, which the job's expressions use."""
    monkeypatch.setenv("ISOBIN_CACHE_DIR", str(scratch / "cache"))
    Result(DATA / "phase.toml", DATA / "snapshot_000.hdf5")
    kernels = sorted(os.listdir("cache"))
    assert kernels
    assert len(Result(DATA / "phase.toml")["step"]) == 3
    assert sorted(os.listdir("cache")) == kernels


def test_the_areas_of_spheres_converge():
    def worst_error(*words):
        result = Result(DATA / "isosurfaces.toml", *words)
        edges = result["x_edges"]
        exact = np.diff(4 / 3 * np.pi * edges**3) / np.diff(edges)
        return np.abs(result["per_width/area"] / exact - 1)[(result["x"] > 0.2) & (result["x"] < 0.5)].max()

    isobin("generate", "fine.h5", "--data", "distance", "--fields", "h", "--size", 65)
    coarse, fine = worst_error(), worst_error("fine.h5", "--set", f"spacing={[1 / 64] * 3}")
    assert coarse < 0.01
    assert 3 < coarse / fine < 5

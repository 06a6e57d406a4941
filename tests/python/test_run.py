"""`isobin run` on plain HDF5: however the data is stored, and whatever goes on around it."""

import fcntl
import math
import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import oracle
import pytest
from program import DEVICE, GRID_JOB, ROOT, WEIGHTED, Result, command, exact_sums, isobin, particles, write

pytestmark = pytest.mark.usefixtures("scratch")

STORAGE = {
    "chunked": {"chunks": True},
    "gzip": {"compression": "gzip", "shuffle": True, "fletcher32": True},
}


def check_exact(result, data):
    edges = result["x_edges"]
    assert np.array_equal(result.with_flows("count"), oracle.value_histogram(data["h"], 1, edges))
    assert list(result.with_flows("mass")) == exact_sums(data["h"], data["w"], edges)


def gyroid():
    with h5py.File(ROOT / "data/gyroid.h5") as file:
        return {name: file[name][()] for name in "hfg"}


def test_the_default_is_110_exact_bins_over_the_data():
    data = particles()
    result = Result(write("in.h5", **data), *WEIGHTED)
    low, high = data["h"].min(), data["h"].max()
    assert list(result["x_edges"]) == [low + k * ((high - low) / 110) for k in range(110)] + [high]
    check_exact(result, data)
    assert list(result["cumulative/mass"]) == [
        *(math.fsum(data["w"][data["h"] < edge]) for edge in result["x_edges"][:-1]),
        math.fsum(data["w"]),
    ]
    for part in ["in.h5", "5000 particles", result.file.attrs["device"], "rate", result.digest]:
        assert part in result.summary


@pytest.mark.parametrize(
    ("words", "edges"),
    [
        (["--range", -1, 1, "--bins", 4], [-1, -0.5, 0, 0.5, 1]),
        (["--set", "edges=[-2, 0.125, 0.25, 9]"], [-2, 0.125, 0.25, 9]),
        (["--set", "width=2", "--set", "start=-1"], [-1, 1, 3, 5]),
        (["--scale", "log", "--range", 0.001, 1, "--bins", 3], [0.001, 0.01, 0.1, 1]),
    ],
    ids=["range", "edges", "width", "log"],
)
def test_each_way_to_choose_bins(words, edges):
    data = particles()
    result = Result(write("in.h5", **data), *WEIGHTED, *words)
    assert list(result["x_edges"]) == edges
    check_exact(result, data)


def test_nothing_vanishes():
    h = [0.5, 1.5, 2.5, np.nan, np.inf, -np.inf, 1.5]
    result = Result(write("in.h5", h=h, w=[1, np.nan, 2, 4, 8, 16, np.inf]), *WEIGHTED, "--bins", 2)
    assert list(result["x_edges"]) == [0.5, 1.5, 2.5]
    assert list(result.with_flows("mass")) == [16, 1, 2, 8]
    assert result["invalid/count"] == 3
    assert "warning: histogram 'histogram': 3 particles" in result.messages


@pytest.mark.parametrize("values", [[], [np.nan], [7.0, 7.0]], ids=["empty", "invalid", "constant"])
def test_data_without_a_range(values):
    values = np.array(values, dtype=float)
    result = Result(write("in.h5", h=values, w=np.ones_like(values)), *WEIGHTED)
    assert np.all(np.diff(result["x_edges"]) > 0)
    assert result["count"].sum() == np.isfinite(values).sum()
    assert ("no valid value" in result.messages) == (7 not in values)


@pytest.mark.parametrize("storage", [None, *STORAGE.values()], ids=["contiguous", *STORAGE])
@pytest.mark.parametrize("order", "<>")
def test_every_type_in_either_byte_order(order, storage):
    random = np.random.default_rng(1)
    data = {}
    for code in ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]:
        limits = np.iinfo(code)
        data[code] = random.integers(limits.min, limits.max, 3000, dtype=code, endpoint=True)
    data |= {code: random.normal(0, 100, 3000).astype(code) for code in ["f2", "f4", "f8"]}
    write("in.h5", storage, **{code: values.astype(order + code) for code, values in data.items()})
    weights = [f"--weight={code}={code}" for code in data]
    result = Result("in.h5", "--field", "i2", "--range", -32768, 32768, "--bins", 8, *weights)
    for code, values in data.items():
        # Python adds integers of any size without rounding.
        add = math.fsum if values.dtype.kind == "f" else lambda numbers: float(sum(numbers))
        assert list(result[code]) == [add(values[data["i2"] // 8192 == k].tolist()) for k in range(-4, 4)], (
            code
        )


def test_particles_in_any_order_and_pieces_have_one_digest():
    data = particles()
    order = np.random.default_rng(2).permutation(5000)
    for piece, rows in enumerate(np.split(order, [1, 1, 1777])):
        write(f"piece {piece} é.h5", **{name: values[rows] for name, values in data.items()})
    assert Result("piece*.h5", *WEIGHTED).digest == Result(write("in.h5", **data), *WEIGHTED).digest


def test_a_grid_has_one_digest_however_it_is_stored():
    data = gyroid()
    digest = Result(write("in.h5", **data), *GRID_JOB).digest
    swapped = {name: values.astype(">f4") for name, values in data.items()}
    for storage in [None, {"chunks": (5, 7, 11)}, {"compression": "gzip", "chunks": (33, 2, 9)}]:
        assert Result(write("in.h5", storage, **swapped), *GRID_JOB).digest == digest
    for piece, planes in enumerate([slice(0, 2), slice(1, 20), slice(19, 33)]):
        write(f"piece{piece}.h5", **{name: values[planes] for name, values in data.items()})
    assert Result("piece*.h5", *GRID_JOB).digest == digest


def test_the_job_in_a_result_gives_it_again():
    first = Result(write("in.h5", **particles()), *WEIGHTED, "--bins", 13)
    Path("elsewhere").mkdir()
    Path("elsewhere/job.toml").write_text(first.file.attrs["job"])
    assert Result("elsewhere/job.toml", output="again.h5").digest == first.digest
    isobin("diff", "result.h5", "again.h5")


def test_a_locked_input_is_read_and_left_as_it_was():
    data = particles()
    path = Path(write("in.h5", **data))
    before = path.read_bytes(), path.stat().st_mtime_ns
    with path.open("r+b") as holder:
        fcntl.flock(holder, fcntl.LOCK_EX)
        check_exact(Result(path, *WEIGHTED), data)
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before


def test_a_result_that_a_viewer_holds_open_is_replaced():
    write("in.h5", **particles())
    Result("in.h5", *WEIGHTED)
    with h5py.File("result.h5") as earlier:
        assert len(Result("in.h5", *WEIGHTED, "--bins", 3)["count"]) == 3
        assert len(earlier["histogram/count"]) == 110


def test_runs_that_race_for_one_output_leave_a_whole_result():
    digest = Result(write("in.h5", **particles()), *WEIGHTED).digest
    words = command("run", "in.h5", *WEIGHTED, "--device", DEVICE, "-o", "raced.h5")
    runs = [subprocess.Popen(words, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [run.wait() for run in runs] == [0] * 4
    assert digest in isobin("show", "raced.h5").stdout
    assert sorted(os.listdir()) == ["in.h5", "raced.h5", "result.h5"]


@pytest.mark.skipif(DEVICE != "cpu", reason="would hide the GPU")
def test_the_number_in_cuda_visible_devices_is_not_an_index(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2")
    summary = isobin("run", write("in.h5", **particles()), *WEIGHTED).stdout
    assert "device 0" in summary

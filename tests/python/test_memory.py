"""`memory` bounds what a run takes, and never changes its result."""

import math
import re
import subprocess
import sys

import numpy as np
import oracle
import pytest
from program import (
    DEVICE,
    GRID_JOB,
    WEIGHTED,
    Result,
    command,
    isobin,
    needed_mebibytes,
    particles,
    refusal,
    write,
)

pytestmark = pytest.mark.usefixtures("scratch")

MESH_JOB = ["--field", "h", "--range", 0, 3, "--set", "connectivity=cells", "--set", "vertices=points"]


def check_least_memory(*job):
    least = needed_mebibytes(*job)
    assert "needs at least" in refusal(*job, "--memory", f"{least - 1}MiB", status=2)
    assert Result(*job, "--memory", f"{least}MiB").digest == Result(*job).digest


@pytest.mark.parametrize("storage", [None, {"chunks": (70_001,), "compression": 1}], ids=["plain", "gzip"])
def test_particles_in_the_least_memory(storage):
    check_least_memory(write("in.h5", storage, **particles(600_000)), *WEIGHTED)


def test_weights_of_every_magnitude_are_exact_or_refused():
    data = particles(100_000)
    data["w"] = np.ldexp(data["w"], np.random.default_rng(1).integers(-1000, 900, 100_000))
    job = [write("in.h5", **data), *WEIGHTED, "--range", -3, 3, "--bins", 50_000]
    least = f"{needed_mebibytes(*job)}MiB"
    assert "raise `memory`" in refusal(*job, "--memory", least, "--device", DEVICE, status=2)
    assert Result(*job)["in_range/mass"] == math.fsum(data["w"][np.abs(data["h"]) <= 3])


@pytest.mark.parametrize(("size", "storage"), [("65", ["--gzip", 1]), ("300x300x3", []), ("50000x2x3", [])])
def test_grids_in_the_least_memory(size, storage):
    isobin("generate", "in.h5", "--size", size, *storage)
    check_least_memory("in.h5", *GRID_JOB)


def write_mesh(path, cell_count, point_count, is_shuffled):
    """A cube of hexahedra with h = x + y + z, whose points lie among `point_count`."""
    axis = np.linspace(0, 1, cell_count + 1)
    used = oracle.grid_points(axis, axis, axis)
    numbers = np.random.default_rng(2).permutation(point_count) if is_shuffled else np.arange(point_count)
    points = np.zeros((point_count, 3), np.float32)
    points[numbers[: len(used)]] = used
    cells = numbers[oracle.grid_cells((len(axis),) * 3)["hexahedron"]]
    return write(path, points=points, cells=cells, h=points.sum(axis=1))


def test_points_numbered_at_random_need_the_memory_that_the_refusal_names():
    ordered = Result(write_mesh("ordered.h5", 64, 65**3, False), *MESH_JOB, "--bins", 3)
    assert list(ordered["volume"]) == pytest.approx([1 / 6, 2 / 3, 1 / 6], rel=1e-5)
    job = [write_mesh("shuffled.h5", 64, 4 * 65**3, True), *MESH_JOB, "--bins", 3]
    assert Result(*job).digest == ordered.digest

    least = needed_mebibytes(*job)
    assert Result("ordered.h5", *job[1:], "--memory", f"{least}MiB").digest == ordered.digest
    message = refusal(*job, "--memory", f"{least}MiB", "--device", DEVICE, status=2)
    more = float(re.search(r"raise `memory` by ([\d.]+) MiB", message)[1])
    assert Result(*job, "--memory", f"{least + more}MiB").digest == ordered.digest


def peak_mebibytes(*words):
    """The peak resident memory of a run. A child's starts at its parent's, so a small Python launches it."""
    launcher = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    run = command("run", *words, "--device", DEVICE, "--memory", "256MiB")
    return int(subprocess.check_output([sys.executable, "-c", launcher, *run]).split()[-1]) / 1024


@pytest.mark.huge
def test_8_gibibytes_take_at_most_256_mebibytes_more_than_a_tiny_job(scratch):
    recipe = ["--layout", "particles", "--data", "noise", "--type", "float64"]
    isobin("generate", "tiny.h5", "--size", 100, *recipe)
    peak_mebibytes("tiny.h5", *WEIGHTED)  # Builds the kernels, so that the compiler is in neither figure.
    tiny = peak_mebibytes("tiny.h5", *WEIGHTED)
    try:
        isobin("generate", "huge.h5", "--size", 1 << 29, *recipe)
        assert (scratch / "huge.h5").stat().st_size >= 8 << 30
        huge = peak_mebibytes("huge.h5", *WEIGHTED)
    finally:
        (scratch / "huge.h5").unlink(missing_ok=True)
    print(f"peak resident memory: {tiny:.0f} MiB for 100 particles, {huge:.0f} MiB for 8 GiB")
    assert str(1 << 29) in isobin("show", "result.h5").stdout
    assert huge - tiny <= 256

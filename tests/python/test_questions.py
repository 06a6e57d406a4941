"""Steps, means, many histograms and many bins."""

import math
from pathlib import Path

import numpy as np
import oracle
import pytest
from program import WEIGHTED, Result, bytes_read, exact_sums, particles, refusal, write

pytestmark = pytest.mark.usefixtures("scratch")

SERIES = ["--series", "plt*.h5", *WEIGHTED]


@pytest.fixture
def steps():
    """Three files whose natural order is not that of the alphabet, each with another range."""
    steps = [particles(1000 + number, seed=number) for number in (2, 9, 10)]
    for number, data in zip((2, 9, 10), steps, strict=True):
        data["h"] += number
        write(f"plt{number}.h5", **data)
    return steps


def joined(steps):
    return {name: np.concatenate([data[name] for data in steps]) for name in "hw"}


def test_a_series_has_a_row_for_each_step_on_shared_edges(steps):
    result = Result(*SERIES)
    edges, values = result["x_edges"], joined(steps)["h"]
    assert (edges[0], edges[-1]) == (values.min(), values.max())
    assert list(result["step"]) == [0, 1, 2]
    assert result["mass"].tolist() == [exact_sums(data["h"], data["w"], edges)[1:-1] for data in steps]


def test_summed_steps_are_the_histogram_of_all_their_particles(steps):
    summed = Result(*SERIES, "--set", "combine=sum")
    assert summed["mass"].shape == (110,)
    assert summed.digest == Result(write("all.h5", **joined(steps)), *WEIGHTED).digest


def test_a_step_may_have_pieces(steps):
    result = Result(*WEIGHTED, "--set", 'series=["plt10.h5", "plt[29].h5"]')
    assert list(result["in_range/count"]) == [1010, 1002 + 1009]


def test_steps_of_one_file(steps):
    """An XDMF file makes the three files its steps."""
    item = '<DataItem Format="HDF" Precision="8" Dimensions="{}">{}</DataItem>'
    grids = ""
    for number, data in zip((2, 9, 10), steps, strict=True):
        count = len(data["h"])
        write(f"at{number}.h5", at=np.zeros((count, 3)))
        grids += f'<Grid><Time Value="{number / 4}"/><Topology TopologyType="Polyvertex" '
        grids += f'NumberOfElements="{count}"/><Geometry>{item.format(f"{count} 3", f"at{number}.h5:/at")}'
        grids += "</Geometry>"
        for name in "hw":
            grids += f'<Attribute Name="{name}">{item.format(count, f"plt{number}.h5:/{name}")}</Attribute>'
        grids += "</Grid>"
    Path("run.xdmf").write_text(
        f'<Xdmf><Domain><Grid GridType="Collection" CollectionType="Temporal">{grids}</Grid></Domain></Xdmf>'
    )
    job = ["run.xdmf", *WEIGHTED]
    assert Result(*job, "--set", "steps=all").digest == Result(*SERIES).digest
    assert Result(*job).digest == Result("plt10.h5", *WEIGHTED).digest
    assert Result(*job, "--step", 1).digest == Result("plt9.h5", *WEIGHTED).digest
    chosen = Result(*job, "--set", "steps=[0, -1]")
    assert list(chosen["step"]) == [0, 2]
    assert list(chosen["time"]) == [0.5, 2.5]
    assert list(chosen["in_range/count"]) == [1002, 1010]


def test_edges_from_reuses_the_bins_of_an_earlier_result(steps):
    earlier = Result("plt9.h5", *WEIGHTED, "--bins", 17, output="earlier.h5")
    job = ["plt10.h5", *WEIGHTED, "--set", "edges_from=earlier.h5"]
    later = Result(*job)
    assert np.array_equal(later["x_edges"], earlier["x_edges"])
    assert list(later.with_flows("mass")) == exact_sums(steps[2]["h"], steps[2]["w"], earlier["x_edges"])
    assert later["overflow/count"] > 0
    assert "never replaced" in refusal(*job, "-o", "earlier.h5", status=5)


def test_means_by_count_and_by_a_weight():
    write("in.h5", h=[0.5, 0.5, 2.5, 2.5, 2.5], w=[1.0, 3, 2, 2, 5], u=[10.0, 20, 1, 2, np.nan])
    means = ["--set", "means.plain=u", "--set", "means.favre={of='u', weight='mass'}"]
    result = Result("in.h5", *WEIGHTED, "--range", 0, 3, "--bins", 3, *means)
    np.testing.assert_array_equal(result["mean/plain"], [15, np.nan, 1.5])
    np.testing.assert_array_equal(result["mean/favre"], [17.5, np.nan, 1.5])
    assert result["invalid/count"] == 1


@pytest.mark.parametrize(("bounds", "passes"), [("range = [-3, 3]", 1), ("", 2)], ids=["given", "automatic"])
def test_ten_histograms_read_each_array_once_in_a_pass(bounds, passes):
    def reading(data):
        write("in.h5", **data)
        before = bytes_read()
        return Result("job.toml", "--memory", "48MiB"), bytes_read() - before

    tables = [
        f'[[histogram]]\nname = "in{bins}"\nfield = "h"\nbins = {bins}\nweights.mass = "w"\n{bounds}\n'
        for bins in range(1, 11)
    ]
    Path("job.toml").write_text('[input]\nfiles = "in.h5"\n' + "".join(tables))
    reading(particles(100))  # Builds the kernels.
    _, overhead = reading(particles(100))
    data = particles(2_000_000)
    result, read = reading(data)
    assert 0.99 < (read - overhead) / Path("in.h5").stat().st_size < passes + 0.01
    for name in ["in1", "in10"]:
        expected = exact_sums(data["h"], data["w"], result[f"{name}/x_edges"])
        assert list(result[f"{name}/mass"]) == expected[1:-1]


def exact_bins(bins, weights, bin_count):
    """math.fsum in each of very many bins."""
    order = np.argsort(bins)
    used, starts = np.unique(bins[order], return_index=True)
    sums = np.zeros(bin_count)
    sums[used] = [math.fsum(part) for part in np.split(weights[order], starts[1:])]
    return sums


@pytest.mark.parametrize("shape", [(1 << 20,), (2048, 2048)], ids=str)
def test_the_most_bins_stay_exact_with_half_of_all_values_in_one(shape):
    count = 200_000
    places = np.random.default_rng(3).uniform(0, shape, (count, len(shape)))
    places[::2] = 1000.5
    weights = particles(count)["w"]
    write("in.h5", h=places[:, 0], v=places[:, -1], w=weights)
    second = ["--set", "y={field='v', bins=2048, range=[0, 2048]}"] if len(shape) == 2 else []
    result = Result("in.h5", *WEIGHTED, "--bins", shape[0], "--range", 0, shape[0], *second)
    bins = np.ravel_multi_index(places.astype(int).T, shape)
    assert np.array_equal(result["count"].ravel(), np.bincount(bins, minlength=math.prod(shape)))
    assert np.array_equal(result["mass"].ravel(), exact_bins(bins, weights, math.prod(shape)))
    assert result["in_range/mass"] == math.fsum(weights)


def test_a_joint_histogram_of_point_fields_has_the_marginals_of_each():
    axis = np.arange(9.0)
    points = oracle.grid_points(axis, axis, axis)
    fields = {"h": np.maximum(points[:, 0] - 4, 0) / 4, "f": np.random.default_rng(4).random(9**3)}
    write("in.h5", **{name: values.reshape(9, 9, 9) for name, values in fields.items()})
    result = Result("in.h5", "--field", "h", "--range", 0, 1, "--set", "y={field='f', bins=7, range=[0, 1]}")
    assert result["volume"].min() >= 0
    for name, other, edges in [("h", 1, result["x_edges"]), ("f", 0, result["y_edges"])]:
        expected = oracle.point_histogram(points, oracle.grid_cells((9, 9, 9)), fields[name], edges)
        np.testing.assert_allclose(
            result["volume"].sum(axis=other), expected[1:-1], rtol=0, atol=1e-12 * 8**3
        )

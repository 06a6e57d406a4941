"""Quantile edges against numpy's sort."""

import json
from pathlib import Path

import numpy as np
import oracle
import pytest
from program import DEVICE, WEIGHTED, Result, bytes_read, needed_mebibytes, write

pytestmark = pytest.mark.usefixtures("scratch")

JOB = ["in.h5", *WEIGHTED, "--scale", "quantile"]
COUNT = 20_011
SAMPLES = {
    "both signs": lambda random: random.normal(size=COUNT),
    "negative": lambda random: -random.lognormal(0, 5, COUNT),
    "every exponent": lambda random: np.ldexp(
        random.uniform(-1, 1, COUNT), random.integers(-1074, 1024, COUNT)
    ),
    "extremes": lambda random: random.choice(
        [np.finfo(float).min, -5e-324, 0, 5e-324, np.finfo(float).max], 99
    ),
    "neighbours": lambda random: 1 + random.integers(0, 500, COUNT) * np.finfo(float).eps,
    "ties": lambda random: random.poisson(3, COUNT) - 2.0,
    "zeros": lambda random: random.choice([-1, -0.0, 0.0, 1], COUNT),
    "mostly the greatest": lambda random: np.minimum(random.normal(size=COUNT), -2),
    "not finite": lambda random: np.append(random.normal(size=COUNT), [np.nan, np.inf, -np.inf] * 1000),
    "fewer than bins": lambda random: random.normal(size=5),
    "two": lambda random: np.array([3.0, -1.0]),
}


def order_statistics(values, bins):
    ordered = np.sort(values[np.isfinite(values)]).astype(np.float64)
    return np.unique(ordered[np.minimum(np.arange(bins + 1) * len(ordered) // bins, len(ordered) - 1)])


def check(result, values, bins):
    edges = order_statistics(values, bins)
    np.testing.assert_array_equal(result["x_edges"], edges)
    np.testing.assert_array_equal(result.with_flows("count"), oracle.value_histogram(values, 1, edges))
    assert ("tied edges were merged" in result.messages) == (len(edges) <= bins)


@pytest.mark.parametrize("kind", SAMPLES)
def test_edges_are_order_statistics(kind):
    values = SAMPLES[kind](np.random.default_rng(5))
    write("in.h5", h=values, w=np.ones_like(values))
    check(Result(*JOB), values, 110)


@pytest.mark.parametrize("bins", [1, 10_000])
def test_particles_with_an_invalid_weight_play_no_part(bins):
    values = np.random.default_rng(6).normal(size=COUNT)
    write("in.h5", h=values, w=np.select([values > 1, values < -2], [np.nan, np.inf], 1))
    check(Result(*JOB, "--bins", bins), values[(values <= 1) & (values >= -2)], bins)


def test_equal_values_share_one_bin():
    write("in.h5", h=np.full(50, -3.0), w=np.ones(50))
    result = Result(*JOB)
    assert list(result.with_flows("count")) == [0, 50, 0]
    assert "1 of 110 bins" in result.messages


def test_all_steps_share_the_edges():
    values = np.random.default_rng(7).normal([[0], [1], [5]], size=(3, 1000))
    for step, row in enumerate(values):
        write(f"step{step}.h5", h=row, w=row)
    result = Result("--series", "step*.h5", *JOB[1:], "--bins", 10)
    np.testing.assert_array_equal(result["x_edges"], order_statistics(values.ravel(), 10))
    assert list(result["count"].sum(axis=0)) == [300] * 10


@pytest.mark.parametrize("bins", [7, 5000])
def test_input_larger_than_memory_takes_more_passes(bins):
    """Outliers stretch the range so far that a first count finds all the rest in one place."""
    random = np.random.default_rng(8)
    values = random.permutation(np.hstack([random.normal(5, 1e-6, 900_000), [5.0] * 300_000, -1e300, 1e300]))
    write("in.h5", h=values, w=np.ones_like(values))
    job = [*JOB, "--bins", bins]
    roomy = Result(*job)
    before = bytes_read()
    tight = Result(*job, "--memory", f"{needed_mebibytes(*job)}MiB")
    assert bytes_read() - before > 5 * Path("in.h5").stat().st_size
    check(tight, values, bins)
    assert tight.digest == roomy.digest


def passes_for(values, bins, memory):
    """Those before the binning pass. The edges are checked too."""
    write("in.h5", h=values, w=np.ones_like(values))
    result = Result(*JOB, "--bins", bins, "--memory", memory, "--report", "report.json")
    np.testing.assert_array_equal(result["x_edges"], order_statistics(values, bins))
    return json.loads(Path("report.json").read_text())["phases"]["axes"]["elements"] / len(values)


def test_many_bins_take_few_passes():
    """The range, a count and a sort; and one more count if the values do not fit."""
    values = np.random.default_rng(10).normal(size=2_000_000)
    assert passes_for(values[:200_000], 100_000, "2GiB") == passes_for(values, 100_000, "2GiB") == 3
    assert passes_for(values, 20_000, "64MiB") == 4


def test_more_intervals_than_one_axis_holds_share_a_pass():
    """The outliers put all the rest into one interval, which is too large to sort."""
    values = np.append(np.random.default_rng(11).uniform(1, 1.12, 6_000_000), [-1e300, 1e300])
    memory = "256MiB" if DEVICE == "cpu" else "512MiB"  # A GPU's larger buffers leave less for the search.
    assert passes_for(values, 100_000, memory) == 4


def test_two_float32_axes_of_what_where_keeps():
    random = np.random.default_rng(9)
    h, v, w = random.normal(size=(3, COUNT)).astype(np.float32)
    h[:100], v[100:200], h[200:300], v[300:400] = np.nan, np.nan, np.inf, -np.inf
    h[400:4000], v[-1], w[-1] = 0.25, np.finfo(np.float32).max, 1
    write("in.h5", h=h, v=v, w=w)
    second = "y={field='v', scale='quantile', bins=9}"
    result = Result("in.h5", "--field", "h", "--scale", "quantile", "--set", second, "--where", "w > 0")
    assert result.only.attrs["precision"] == "single"
    kept = (w > 0) & ~np.isnan(h) & ~np.isnan(v)
    edges = [order_statistics(h[kept], 110), order_statistics(v[kept], 9)]
    np.testing.assert_array_equal(result["x_edges"], edges[0])
    np.testing.assert_array_equal(result["y_edges"], edges[1])
    np.testing.assert_array_equal(result["count"], np.histogram2d(h[kept], v[kept], edges)[0])

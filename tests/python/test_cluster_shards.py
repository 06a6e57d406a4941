"""Merged shards are the plain result, and `verify` proves a result or says what changed."""

import shutil

import h5py
import numpy as np
import pytest
from cluster_support import (
    PARTICLE_BYTES,
    digest,
    isobin,
    names_in,
    needs_mpi,
    report,
    write_job,
    write_particles,
)


def run_shards(job, folder, count, *words):
    """Each shard has another amount of memory."""
    paths = [folder / f"s{index}.h5" for index in range(count)]
    for index, path in enumerate(paths):
        isobin(
            "run", job, "--shard", f"{index}/{count}", "-o", path, "--memory", f"{10 + 50 * index}MiB", *words
        )
    return paths


def contents(path):
    """Every array of numbers, with its label and units."""
    found = {}

    def note(name, item):
        if isinstance(item, h5py.Dataset) and not h5py.check_ref_dtype(item.dtype):
            found[name] = (np.asarray(item).tobytes(), item.attrs.get("long_name"), item.attrs.get("units"))

    with h5py.File(path) as file:
        file.visititems(note)
        return found | {name: file.attrs[name] for name in ("digest", "reading", "version")}


@pytest.mark.parametrize(
    ("name", "count"),
    [("cells", 3), ("particles", 2), ("series", 4), ("summed", 2), ("species", 3), ("few-fixed", 3)],
)
def test_merged_shards_are_the_plain_result(cases, tmp_path, name, count):
    shards = run_shards(cases[name].job, tmp_path, count)
    done = isobin("merge", *reversed(shards), "-o", tmp_path / "r.h5")
    assert cases[name].digest in done.stdout
    assert contents(tmp_path / "r.h5") == contents(cases[name].plain)


def test_a_shard_has_its_own_name_and_reads_only_its_steps(tmp_path):
    for step in range(2):
        write_particles(tmp_path / f"step{step}.h5", 50_000, seed=step)
    job = write_job(tmp_path / "job.toml", 'series = "step?.h5"')
    for index in range(2):
        isobin("run", job, "--shard", f"{index}/2", "--report", tmp_path / "r.json")
        assert report(tmp_path / "r.json")["phases"]["bin"]["bytes_read"] < 1.01 * PARTICLE_BYTES * 50_000
        with h5py.File(tmp_path / f"result.shard-{index}-of-2.h5") as file:
            assert list(file["histogram/step"]) == [index]
    isobin("merge", *tmp_path.glob("result.shard-*-of-2.h5"), "-o", tmp_path / "result.h5")
    assert "same bits" in isobin("verify", tmp_path / "result.h5").stdout
    assert "same bits" in isobin("verify", tmp_path / "result.shard-1-of-2.h5").stdout


@needs_mpi
def test_ranks_share_a_shard_and_a_verification(cases, tmp_path):
    case = cases["series"]
    isobin("run", case.job, "--shard", "0/2", "-o", tmp_path / "s0.h5", ranks=2)
    isobin("run", case.job, "--shard", "1/2", "-o", tmp_path / "s1.h5")
    isobin("merge", tmp_path / "s0.h5", tmp_path / "s1.h5", "-o", tmp_path / "r.h5")
    assert digest(tmp_path / "r.h5") == case.digest
    assert isobin("verify", tmp_path / "r.h5", ranks=2).stdout.count("is verified") == 1


@pytest.mark.parametrize("text", ["2/2", "1", "-1/2", "0/0", "0/", "/2", "0/2x", "0/99999999999999999999"])
def test_a_malformed_shard_is_refused(cases, text):
    assert "is not I/N" in isobin("run", cases["particles"].job, f"--shard={text}", status=2).stderr


@pytest.mark.parametrize("words", [[], ["--check"]])
def test_shards_need_fixed_edges(cases, words):
    assert "needs fixed edges" in isobin("run", cases["few"].job, "--shard", "0/2", *words, status=2).stderr


@pytest.fixture(scope="module")
def shards(cases, tmp_path_factory):
    return run_shards(cases["particles"].job, tmp_path_factory.mktemp("shards"), 2)


def refusal(folder, *given):
    done = isobin("merge", *given, "-o", folder / "merged.h5", status=3)
    assert not any(folder.glob("*merged*"))
    return done.stderr


def edited_copy(source, target, edit):
    shutil.copy(source, target)
    with h5py.File(target, "r+") as file:
        edit(file)
    return target


def test_merge_refuses_what_is_missing_or_repeated(cases, shards, tmp_path):
    assert "1 of 2 shards is missing: 0/2" in refusal(tmp_path, shards[1])
    assert "shard 1/2 is repeated" in refusal(
        tmp_path, *shards, shutil.copy(shards[1], tmp_path / "again.h5")
    )
    assert "not a shard" in refusal(tmp_path, *shards, cases["particles"].plain)
    assert "never replaced" in isobin("merge", *shards, "-o", shards[0], status=5).stderr


def test_merge_refuses_a_foreign_shard(cases, shards, tmp_path):
    other = tmp_path / "other.h5"
    isobin("run", cases["particles"].job, "--shard", "1/2", "--range", -1, 1, "-o", other)
    assert "another job, with `range = [-1, 1]`" in refusal(tmp_path, shards[0], other)
    isobin("run", cases["particles"].job, "--shard", "1/3", "-o", other)
    assert "one of 3 shards, not of 2" in refusal(tmp_path, shards[0], other)
    edited_copy(shards[1], other, lambda file: file.attrs.modify("version", "0.0.9"))
    assert "made by isobin 0.0.9" in refusal(tmp_path, shards[0], other)
    edited_copy(shards[1], other, lambda file: file.attrs.modify("input_modified_ns", [1]))
    assert "particles.h5 has changed" in refusal(tmp_path, shards[0], other)


def test_merge_refuses_damaged_sums(shards, tmp_path):
    with h5py.File(shards[1]) as file:
        chunk = file["isobin.shard/sums/0/0"].id.get_chunk_info(0)
    data = bytearray(shards[1].read_bytes())
    data[chunk.byte_offset + chunk.size // 2] ^= 1
    (tmp_path / "damaged.h5").write_bytes(data)
    assert "damaged.h5" in refusal(tmp_path, shards[0], tmp_path / "damaged.h5")


def test_one_shard_from_an_inexact_device_flags_the_whole(shards, tmp_path):
    inexact = edited_copy(
        shards[1], tmp_path / "s.h5", lambda file: file["histogram"].attrs.modify("same_bits", 0)
    )
    assert "round differently" in isobin("merge", shards[0], inexact, "-o", tmp_path / "r.h5").stderr
    with h5py.File(tmp_path / "r.h5") as file:
        assert file["histogram"].attrs["same_bits"] == 0


def test_merge_judges_the_corner_order_by_all_cells(tmp_path):
    lexicographic = [[x, y, z] for z in (0, 1) for y in (0, 1) for x in (0, 1)]
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["vertices"] = np.tile(np.array(lexicographic, "f4"), (10, 1, 1))
        file["h"] = file["w"] = np.ones((10, 8), "f4")
    job = write_job(tmp_path / "job.toml", 'files = "in.h5"')
    assert "10 of 10 cells have pieces of both signs" in refusal(tmp_path, *run_shards(job, tmp_path, 2))


@pytest.fixture
def project(tmp_path):
    """A folder with inputs below it, and their result."""
    folder = tmp_path / "project"
    (folder / "data").mkdir(parents=True)
    for piece in range(2):
        write_particles(folder / f"data/part{piece}.h5", 1000, seed=piece)
    isobin("run", write_job(folder / "job.toml", 'files = "data/part*.h5"'))
    return folder


def test_verify_leaves_nothing_behind(project, tmp_path):
    (tmp_path / "scratch").mkdir()
    before = (project / "result.h5").read_bytes()
    done = isobin("verify", project / "result.h5", env={"TMPDIR": str(tmp_path / "scratch")})
    assert digest(project / "result.h5") in done.stdout
    assert "warning" not in done.stderr
    assert (project / "result.h5").read_bytes() == before
    assert names_in(project) == ["data", "job.toml", "result.h5"]
    assert names_in(tmp_path / "scratch") == []


def test_verify_names_the_inputs_that_changed(project):
    write_particles(project / "data/part1.h5", 1000, seed=7)
    write_particles(project / "data/part2.h5", 10)
    done = isobin("verify", project / "result.h5", status=1)
    assert "part1.h5 has changed" in done.stderr
    assert "part2.h5 is new" in done.stderr
    assert "part1.h5" in done.stdout
    assert "part0.h5" not in done.stdout + done.stderr


def test_verify_finds_inputs_that_moved(project, tmp_path):
    moved = project.rename(tmp_path / "archive [1]")
    done = isobin("verify", moved / "result.h5", status=3)
    assert "part0.h5: this input is missing" in done.stderr
    assert "--root" in done.stderr
    for root in (moved, moved / "data"):
        assert "warning" not in isobin("verify", moved / "result.h5", "--root", root).stderr


@pytest.mark.parametrize(
    ("version", "error", "status"), [(None, 1e-14, 1), ("0.0.9", 1e-14, 0), ("0.0.9", 1e-3, 1)]
)
def test_another_version_is_held_to_the_accuracy_bound(project, version, error, status):
    with h5py.File(project / "result.h5", "r+") as file:
        for name in ("mass", "uhi/mass/storage/values"):
            file["histogram"][name][...] *= 1 + error
        if version:
            file.attrs.modify("version", version)
    done = isobin("verify", project / "result.h5", status=status)
    assert ("accuracy bound" in done.stdout) == (version is not None)

"""Times whole isobin runs on a GPU node, beside the host's ceilings and beside h5py with CuPy."""

import os
import re
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import numpy as np
from harness import GIB, PROGRAMS, WEIGHTED, Bench, main, median_seconds, row, timed

# What a careful user would write: large slabs read straight into pinned memory, and binned on the GPU.
PEER_SCRIPT = """
import sys, cupy, cupyx, h5py, numpy
SLAB = 1 << 26
with h5py.File(sys.argv[1]) as file:
    length = len(file["h"])
    pinned = {name: cupyx.empty_pinned(SLAB, "f4") for name in "hw"}
    counts, sums = cupy.zeros(110, "i8"), cupy.zeros(110)
    for start in range(0, length, SLAB):
        size = min(SLAB, length - start)
        slab = {}
        for name in "hw":
            file[name].read_direct(pinned[name], numpy.s_[start : start + size], numpy.s_[:size])
            slab[name] = cupy.asarray(pinned[name][:size], blocking=True)
        counts += cupy.histogram(slab["h"], 110, (0, 1))[0]
        sums += cupy.histogram(slab["h"], 110, (0, 1), weights=slab["w"])[0]
print(int(counts.sum()), float(sums.sum()))
"""

# Prints a command's peak resident KiB. A child starts from its parent's, so the parent must be small.
PEAK_SCRIPT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def read_rate(path: Path) -> float:
    """Bytes a second that a thread for each core reads from the page cache, into buffers of 8 MiB."""
    threads, block = len(os.sched_getaffinity(0)), 8 << 20
    size = min(path.stat().st_size, 8 * GIB)

    def read(thread: int) -> None:
        buffer = bytearray(block)
        with path.open("rb") as file:
            for offset in range(thread * block, size, threads * block):
                os.preadv(file.fileno(), [buffer], offset)

    with ThreadPoolExecutor(threads) as pool:
        return size / median_seconds(lambda: list(pool.map(read, range(threads))))


def upload_rate() -> float:
    import cupy
    import cupyx

    pinned, target = cupyx.empty_pinned(GIB // 4, "u1"), cupy.empty(GIB // 4, "u1")
    return GIB / 4 / median_seconds(lambda: (target.set(pinned), cupy.cuda.Device().synchronize()))


class GpuBench(Bench):
    def beside_peer(self, work: str, seconds: float) -> None:
        peer_seconds, output = timed(sys.executable, "-c", PEER_SCRIPT, self.data)
        count, weight = output.split()
        with h5py.File(self.result) as result:
            totals = result["histogram/in_range"]
            if totals["count"][()] != int(count) or not np.isclose(totals["w"][()], float(weight), rtol=1e-3):
                raise SystemExit(f"{work}: isobin and the script disagree")
        row(work, f"{seconds:.2f} s", f"h5py and CuPy {peer_seconds:.1f} s ({peer_seconds / seconds:.1f} x)")

    def streaming_row(self, work: str, *words: str) -> None:
        """A shared host's rate of reading drifts, so isobin and the plain read take turns."""
        self.run_once(self.data, *words)
        turns = [(self.run_once(self.data, *words)[1], read_rate(self.data)) for _ in range(7)]
        seconds, read = map(statistics.median, zip(*turns, strict=True))
        rate, upload = self.data.stat().st_size / seconds, upload_rate()
        ceilings = f"read {read / 1e9:.1f} GB/s, upload {upload / 1e9:.1f} GB/s"
        row(work, f"{rate / 1e9:.1f} GB/s", f"{ceilings} ({rate / min(read, upload):.0%} of the lower)")

    def ten_histograms(self, work: str, table: str) -> None:
        seconds = []
        for count in (1, 10):
            job = self.folder / "job.toml"
            tables = (f"[[histogram]]\nname = 'h{k}'\nbins = {110 - k}\n{table}\n" for k in range(count))
            job.write_text(f"[input]\nfiles = '{self.data.name}'\n{''.join(tables)}")
            seconds.append(self.run(job)[1])
        row(
            work, f"{seconds[1]:.3f} s", f"one histogram {seconds[0]:.3f} s ({seconds[1] / seconds[0]:.2f} x)"
        )

    def contiguous(self) -> None:
        self.generate_particles(self.bytes // 8)
        self.streaming_row("weighted particles, streaming", *WEIGHTED)
        self.beside_peer("the same, from start to exit", self.run(self.data, *WEIGHTED)[0])
        self.ten_histograms("ten histograms of them", "field = 'h'\nrange = [0, 1]\nweights = { w = 'w' }")

    def grid(self) -> None:
        self.generate("--size", str(int((self.bytes / 12) ** (1 / 3)) + 1))
        words = ["--field", "h", "--kappa", "f,g", "--range", "-1.5", "1.5"]
        self.streaming_row("grid with kappa, streaming", *words)
        self.ten_histograms("ten histograms of it", "field = 'h'\nrange = [-1.5, 1.5]\nkappa = ['f', 'g']")

    def compressed(self) -> None:
        self.generate_particles(self.bytes // 8 // 8, "--gzip", "1")
        self.beside_peer("shuffled and gzipped, an eighth of the size", self.run(self.data, *WEIGHTED)[0])

    def small(self) -> None:
        self.generate_particles(1000)
        context = median_seconds(lambda: timed(PROGRAMS / "isobin-bench", "--device", self.device, "context"))
        row("a small job", f"{self.run(self.data, *WEIGHTED)[0]:.2f} s", f"only a context {context:.2f} s")

    def scale(self) -> None:
        """The larger grid has more than 2^32 cells, whatever --gib says."""
        runs = []
        for cells in (756, 1629):
            self.generate("--size", str(cells + 1), "--data", "linear", "--fields", "h")
            words: list[str | Path] = [self.data, "--field", "h", "--range", "0", "3", "--bins", "3"]
            words += ["--memory", "256MiB"]
            seconds = self.run(*words)[1]
            with h5py.File(self.result) as result:
                if not np.allclose(result["histogram/volume"][()] / cells**3, [1 / 6, 2 / 3, 1 / 6], 1e-5, 0):
                    raise SystemExit("scale: the volumes are not those of x + y + z")
            command = [PROGRAMS / "isobin", "run", *words, "--device", self.device, "-o", self.result]
            runs.append((seconds, int(timed(sys.executable, "-S", "-c", PEAK_SCRIPT, *command)[1]) / 1024))
        small, large = (f"{seconds:.3f} s, {peak:.0f} MiB" for seconds, peak in runs)
        row(
            "1629^3 cells in memory = 256MiB",
            large,
            f"a tenth of them {small} ({runs[1][0] / runs[0][0]:.1f} x)",
        )

    def joint(self) -> None:
        import cupy

        options = ["kernels", "--only", "particles-joint", "--scratch", str(self.folder)]
        output = timed(PROGRAMS / "isobin-bench", "--device", self.device, *options)[1]
        count, milliseconds = re.findall(r"particles-joint \| +(\d+) \| +([\d.]+)", output)[0]
        x, y, weights = (cupy.random.random(int(count), dtype="f4") for _ in range(3))
        peer = 1e3 * median_seconds(
            lambda: cupy.histogram2d(x, y, bins=512, range=[[0, 1], [0, 1]], weights=weights)[0].sum().get()
        )
        beside = f"cupy.histogram2d {peer:.1f} ms ({peer / float(milliseconds):.1f} x)"
        row("512 x 512 weighted particle bins, kernels only", f"{milliseconds} ms", beside)


if __name__ == "__main__":
    main(GpuBench, ["contiguous", "grid", "compressed", "small", "scale", "joint"], __doc__)

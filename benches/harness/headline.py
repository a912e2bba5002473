"""The workloads of workloads.txt, against every peer."""

from __future__ import annotations

import subprocess
import sys
from dataclasses import asdict
from typing import Any

from peers.spec import Spec

from . import memory, targets
from .race import CAREFUL, Result, race
from .report import figure, microseconds, print_table, progress
from .workers import BENCHES, OURS, PYTHON_PEERS, ROOT, RUST_PEERS, Worker, WorkerError, environment

LINES = (BENCHES / "workloads.txt").read_text().splitlines()
WORKLOADS = {line.split()[0]: " ".join(line.split()[1:]) for line in LINES if line and line[0] != "#"}
FOR_A_GPU = ("mlp_b1024", "cnn_b256", "gpt_b32")
"""Some peers take many minutes over these on a processor, so only their whole names select them."""
LEGEND = """\
Times are µs for a call, or for a step of warm training: the lower quartile of samples taken in turns.
A ratio is the peer's time over the better of ours, so above 1 little-tensor is faster.
"""


def select(wanted: list[str]) -> list[str]:
    """A whole name means that workload alone; anything else, every name that holds it."""
    names = [*WORKLOADS, *memory.TRAININGS]

    def is_part(part: str, name: str) -> bool:
        return part not in names and part in name and name not in FOR_A_GPU

    return [name for name in names if any(w == name or is_part(w, name) for w in wanted)]


def write_file(line: str) -> None:
    """In a process of its own, so that this one stays small: a child's peak memory starts from ours."""
    file = Spec.parse(line).options.get("file")
    if file and not (ROOT / file).exists():
        subprocess.run(
            [sys.executable, "-m", "peers.write_file", line], cwd=ROOT, env=environment(1), check=True
        )


def row(name: str, result: Result) -> list[str]:
    ours = result.seconds(OURS, variants=("eager", "compiled"))
    cells = [
        f"`{name}`",
        *(microseconds(result.seconds(OURS, variants=way)) for way in ("eager", "compiled")),
    ]
    for peers in (PYTHON_PEERS, ("torch",), RUST_PEERS):
        if best := result.best(*peers):
            who = "pandas" if best.variant == "pandas" else best.library
            cells.append(microseconds(best.seconds) + (f" ({who})" if len(peers) > 1 else ""))
        else:
            cells.append("")
        cells.append(figure(best.seconds / ours) if best and ours else "")
    return cells


def run(workers: list[Worker], names: list[str], threads: int) -> dict[str, Any]:
    libraries = [worker.name for worker in workers]
    results: dict[str, Result] = {}
    for name in filter(WORKLOADS.__contains__, names):
        write_file(WORKLOADS[name])
        results[name] = race(workers, WORKLOADS[name], CAREFUL)
        times = (f"{t.library}/{t.variant} {microseconds(t.seconds)}" for t in results[name].timings)
        progress(f"{name}, µs: {'; '.join(times)}")
    problems = [f"`{name}`: {problem}" for name, result in results.items() for problem in result.problems]

    peaks: dict[str, dict[str, int]] = {}
    for name in names:
        try:
            if name in memory.TRAININGS:
                peaks[name] = memory.training_peaks(name, libraries, threads)
            elif name.startswith("load_"):
                loaders = [library for library in libraries if library in (OURS, "numpy")]
                peaks[name] = {loader: memory.peak_of(loader, WORKLOADS[name], threads) for loader in loaders}
        except WorkerError as error:
            problems.append(f"`{name}`: {error}")

    verdicts = targets.judge(targets.Measurements(WORKLOADS, results, peaks, libraries), threads)
    cells = ([v.work, v.target, v.verdict, v.measured] for v in verdicts)
    print_table("Targets", ["Work", "Target", "Verdict", "Measured"], cells, words=4)
    header = ["Workload", "Eager", "Compiled", "Best Python peer", "Ratio", "Eager PyTorch", "Ratio"]
    rows = (row(name, result) for name, result in results.items())
    print_table("Times", [*header, "ndarray or candle", "Ratio"], rows)
    if results:
        print(LEGEND)
    sizes = ([f"`{name}`", who, figure(peak / 1e6)] for name in peaks for who, peak in peaks[name].items())
    print_table("Peak memory", ["Workload", "Library", "MB"], sizes, words=2)
    return {
        "timings": {name: [asdict(timing) for timing in result.timings] for name, result in results.items()},
        "peak_bytes": peaks,
        "targets": [asdict(verdict) for verdict in verdicts],
        "problems": problems,
    }

"""the training steps on a GPU, against eager PyTorch there and our own CPU"""

from __future__ import annotations

import statistics
from dataclasses import asdict
from typing import Any

from .cases import matching
from .headline import FOR_A_GPU, WORKLOADS
from .race import CAREFUL, Result, race
from .report import figure, microseconds, print_table, progress
from .targets import STEPS, over
from .workers import OURS, Worker

NAMES = [*STEPS, *FOR_A_GPU]
HEADER = ["Workload", "Eager", "Compiled", "Eager PyTorch", "Ratio", "Our CPU, compiled", "Ratio"]


def select(wanted: list[str]) -> list[str]:
    return matching(NAMES, wanted)


def run(workers: list[Worker], names: list[str], threads: int) -> dict[str, Any]:
    results: dict[str, Result] = {}
    rows, ratios = [], []
    for name in names:
        there = results[name] = race(workers, f"{WORKLOADS[name]} gpu=1", CAREFUL)
        here = race(workers[:1], WORKLOADS[name], CAREFUL, ours="compiled").seconds(OURS)
        eager, compiled = (there.seconds(OURS, variants=way) for way in ("eager", "compiled"))
        torch = there.seconds("torch")
        ratios.append(over(torch, compiled))
        cells = [*map(microseconds, (eager, compiled, torch)), figure(ratios[-1])]
        rows.append([f"`{name}`", *cells, microseconds(here), figure(over(here, compiled))])
        progress(" ".join(rows[-1]))
    print_table("Microseconds for a step; each ratio is over our compiled time on the GPU", HEADER, rows)
    if known := [ratio for ratio in ratios if ratio]:
        print(f"Against PyTorch the geometric mean is {figure(statistics.geometric_mean(known))}.\n")
    return {
        "timings": {name: [asdict(timing) for timing in result.timings] for name, result in results.items()},
        "problems": [f"`{name}`: {fault}" for name, result in results.items() for fault in result.problems],
    }

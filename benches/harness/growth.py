"""how the time and memory of every operation grow at ten times the size"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from .cases import SIZES, line, matching, operations
from .memory import peak_of
from .race import Pace, race
from .report import figure, print_table
from .workers import OURS, Worker

PACE = Pace(rounds=2, samples_a_turn=2, seconds_a_sample=0.001)
BASE = replace(SIZES["large"], rows=200, batch=6)
TENFOLD = replace(BASE, rows=10 * BASE.rows, batch=10 * BASE.batch)
ROWS_SHOWN = 25

CASES = {
    f"{operation} {direction}": [line(operation, direction, "f32", "flat", size) for size in (BASE, TENFOLD)]
    for operation, direction in operations()
}


def select(wanted: list[str]) -> list[str]:
    return matching(list(CASES), wanted)


def excess(growth: dict[str, float]) -> float:
    """Above 1, growth is out of line. Leaving a cache slows everyone, so PyTorch's growth is allowed for."""
    return max(growth["time"] / (2 * max(10, growth["torch_time"])), growth["memory"] / 15)


def run(workers: list[Worker], names: list[str], threads: int) -> dict[str, Any]:
    growths, problems = {}, []
    for name in names:
        results = [race(workers, workload, PACE, ours="eager") for workload in CASES[name]]
        problems += [f"{name}: {problem}" for result in results for problem in result.problems]
        ours, ours_tenfold, theirs, theirs_tenfold = (
            r.seconds(who) for who in (OURS, "torch") for r in results
        )
        if ours and ours_tenfold and theirs and theirs_tenfold:
            peak, peak_tenfold = (peak_of(OURS, workload, threads) for workload in CASES[name])
            time, torch_time = ours_tenfold / ours, theirs_tenfold / theirs
            growths[name] = {"time": time, "torch_time": torch_time, "memory": peak_tenfold / peak}

    ranked = sorted(growths, key=lambda name: -excess(growths[name]))
    rows = ([name, *map(figure, growths[name].values())] for name in ranked[:ROWS_SHOWN])
    print_table(
        "Growth at ten times the size", ["Case", "Our time", "PyTorch's time", "Our peak memory"], rows
    )
    too_steep = [name for name in ranked if excess(growths[name]) > 1]
    print(f"{len(too_steep)} of {len(ranked)} cases grow over 15 times in memory, or in time over 20 times")
    print(f"and twice as much as in PyTorch{': ' * bool(too_steep)}{', '.join(too_steep)}.\n")
    return {"growth": {name: growths[name] for name in ranked}, "problems": problems}

"""every operation, direction, type, layout and size, against eager PyTorch"""

from __future__ import annotations

import itertools
import statistics
from typing import Any

from .cases import SIZES, line, matching, operations
from .race import CAREFUL, Pace, Result, race
from .report import figure, microseconds, print_table, progress
from .workers import OURS, Worker

QUICK = Pace(rounds=1, samples_a_turn=2, seconds_a_sample=0.0004)
SLOWEST_ALLOWED = 2
ROWS_SHOWN = 40
LAYOUTS = ("flat", "nested", "transposed", "broadcast")

CASES = {
    f"{operation} {direction} {precision} {layout} {size}": line(
        operation, direction, precision, layout, SIZES[size]
    )
    for size, precision, layout in itertools.product(SIZES, ("f32", "f64"), LAYOUTS)
    for operation, direction in operations()
}


def select(wanted: list[str]) -> list[str]:
    return matching(list(CASES), wanted)


def slowness(result: Result) -> float:
    """Our time over PyTorch's. A case that failed is listed among the problems instead."""
    ours, theirs = result.seconds(OURS), result.seconds("torch")
    return ours / theirs if ours and theirs else 0


def run(workers: list[Worker], names: list[str], threads: int) -> dict[str, Any]:
    results: dict[str, Result] = {}
    for count, name in enumerate(names):
        if count % 500 == 0:
            progress(f"{count} of {len(names)} cases")
        results[name] = race(workers, CASES[name], QUICK, ours="eager")

    def worst_first() -> list[str]:
        return sorted((n for n in names if slowness(results[n])), key=lambda n: -slowness(results[n]))

    def by_operation() -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name in worst_first():
            groups.setdefault(" ".join(name.split()[:2]), []).append(name)
        return groups

    # One of thousands of quick timings is always disturbed, so the worst get a second, longer look.
    for group in list(by_operation().values())[:ROWS_SHOWN]:
        results[group[0]] = race(
            workers, CASES[group[0]], Pace(3, 2, CAREFUL.seconds_a_sample / 4), ours="eager"
        )

    def row(name: str) -> list[str]:
        times = (microseconds(results[name].seconds(library)) for library in (OURS, "torch"))
        return [name, f"`{CASES[name]}`", *times, figure(slowness(results[name]))]

    def too_slow(group: list[str]) -> str:
        return f"{sum(slowness(results[name]) > SLOWEST_ALLOWED for name in group)} of {len(group)}"

    ranked, groups = worst_first(), by_operation()
    header = ["Case", "Workload", "Ours, µs", "PyTorch, µs", "Ours over PyTorch"]
    if len(groups) > ROWS_SHOWN // 4:
        rows = ([*row(group[0]), too_slow(group)] for group in list(groups.values())[:ROWS_SHOWN])
        print_table(
            "The worst case of the worst operations", [*header, f"Cases over {SLOWEST_ALLOWED}"], rows, 2
        )
    else:
        print_table("The worst cases", header, map(row, ranked[:ROWS_SHOWN]), words=2)
    if ranked:
        average = statistics.geometric_mean(slowness(results[name]) for name in ranked)
        print(f"{too_slow(ranked)} cases take over {SLOWEST_ALLOWED} times as long as in PyTorch.")
        print(f"The geometric mean of our time over PyTorch's is {figure(average)}.\n")
    return {
        "cases": [
            {"case": n, "workload": CASES[n], **{t.library: t.seconds for t in results[n].timings}}
            for n in ranked
        ],
        "problems": [f"{name}: {problem}" for name, result in results.items() for problem in result.problems],
    }

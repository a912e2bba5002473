"""every workload and every case of --wide, compiled against eager"""

from __future__ import annotations

import statistics
from dataclasses import dataclass
from typing import Any

from peers.spec import Spec

from . import headline, wide
from .cases import matching
from .race import Pace, Runner
from .report import figure, microseconds, print_table, progress
from .targets import timed_both_ways
from .workers import Worker

PACE = Pace(rounds=1, samples_a_turn=1, seconds_a_sample=0.0005)
FIRST_TURNS, ALL_TURNS = 6, 40
TURNS_LOST_IF_SLOWER = 34
"""Of two calls that are equally quick, one loses this often in four cases of a million."""
ROWS_SHOWN = 30

WORKLOADS = timed_both_ways(headline.WORKLOADS)
CASES = WORKLOADS | wide.CASES


@dataclass
class Duel:
    eager: list[float]
    compiled: list[float]

    def ratios(self) -> list[float]:
        return [compiled / eager for eager, compiled in zip(self.eager, self.compiled, strict=True)]

    def ratio(self) -> float:
        return statistics.median(self.ratios())

    def turns_lost(self) -> int:
        return sum(ratio > 1 for ratio in self.ratios())

    def is_slower(self) -> bool:
        return self.turns_lost() >= TURNS_LOST_IF_SLOWER


def select(wanted: list[str]) -> list[str]:
    return matching(list(CASES), wanted)


def duel(worker: Worker, line: str) -> Duel:
    """Many cases run the same kernel both ways, so only a loss in nearly every turn tells them apart."""
    worker.ask_once(f"load {line}")
    runners = [Runner(worker, "eager"), Runner(worker, "compiled")]
    for runner in runners:
        runner.prepare(Spec.parse(line), PACE)
        runner.samples.clear()
    result = Duel(*(runner.samples for runner in runners))
    with worker.turn():
        for turn in range(ALL_TURNS):
            if turn == FIRST_TURNS and max(result.ratios()) < 0.9:
                break
            for runner in runners[:: 1 if turn % 2 else -1]:
                runner.sample()  # The other way has just had the caches.
                runner.samples.append(runner.sample())
    return result


def run(workers: list[Worker], names: list[str], threads: int) -> dict[str, Any]:
    duels: dict[str, Duel] = {}
    for count, name in enumerate(names):
        if count % 500 == 0:
            progress(f"{count} of {len(names)} cases")
        duels[name] = duel(workers[0], CASES[name])

    def row(name: str) -> list[str]:
        one, steps = duels[name], Spec.parse(CASES[name]).steps or 1
        times = (microseconds(statistics.median(way) / steps) for way in (one.eager, one.compiled))
        return [name, *times, f"{one.ratio():.3f}", f"{one.turns_lost()} of {len(one.eager)}"]

    header = ["Case", "Eager, µs", "Compiled, µs", "Compiled over eager", "Turns lost"]
    for title, cases in (("workloads", WORKLOADS), ("wide cases", wide.CASES)):
        if ran := [name for name in names if name in cases]:
            ran.sort(key=lambda name: (duels[name].is_slower(), duels[name].ratio()), reverse=True)
            print_table(f"The worst {title}", header, map(row, ran[:ROWS_SHOWN]))
            slower = sum(duels[name].is_slower() for name in ran)
            average = statistics.geometric_mean(duels[name].ratio() for name in ran)
            print(f"{slower} of {len(ran)} {title} are slower compiled: they lose nearly every turn.")
            print(f"The geometric mean of compiled time over eager time is {figure(average)}.\n")
    return {"cases": [{"case": name, **vars(one)} for name, one in duels.items()], "problems": []}

"""ten whole training steps, at sizes that --seed draws"""

from __future__ import annotations

import random
from dataclasses import asdict
from itertools import pairwise
from typing import Any

from peers.spec import HEAD_WIDTH

from . import targets
from .cases import matching
from .race import Pace, Result, race
from .report import figure, microseconds, print_table, progress
from .targets import over
from .workers import OURS, Worker

PACE = Pace(rounds=5, samples_a_turn=1, seconds_a_sample=0.008)
PEERS = ("torch", "torch-compile", "jax")


def dense(*widths: int) -> str:
    return " ".join(f"{a}x{b} {b}" for a, b in pairwise(widths))


def transformer(batch: int, length: int, heads: int, layers: int, vocabulary: int) -> str:
    d = heads * HEAD_WIDTH
    blocks = f"{d} {d}x{3 * d} {d}x{d} {d} {d}x{4 * d} {4 * d}x{d} " * layers
    theta = f"{d}x{vocabulary} {d}x{length} {blocks}{dense(d, vocabulary)}"
    return f"transformer f32 200x{length} 200x{length} {theta} steps=1 batch={batch}"


def lines(seed: int) -> dict[str, str]:
    """Each size is drawn from a range that people use, so few are powers of two."""
    n = random.Random(seed).randint
    side, channels, classes = 4 * n(6, 9), 8 * n(4, 8), n(10, 40)
    layers = (
        f"3x3x3x{channels} {channels} {channels}" + f" 3x3x{channels}x{channels} {channels} {channels}" * 4
    )
    features, hidden = n(30, 80), n(120, 260)
    width, rows, columns = 8 * n(4, 10), n(60_000, 150_000), n(40, 200)
    tables = (
        f"{width}x{n(20_000, 50_000)} {width}x{n(10_000, 30_000)} {dense(2 * width, n(64, 160), classes)}"
    )
    pixels, outer, inner = n(600, 1000), n(300, 600), n(30, 70)
    points, neurons, bodies = n(3000, 8000), n(40, 90), n(1200, 2400)
    return {
        "short_context": transformer(n(24, 40), n(48, 96), n(2, 4), 3, n(70, 300)),
        "long_context": transformer(2, n(900, 1400), n(2, 4), 2, n(70, 300)),
        "large_vocabulary": transformer(n(8, 14), n(48, 96), n(2, 3), 1, n(20_000, 35_000)),
        "resnet": f"resnet f32 500x{side}x{side}x3 500 {layers} {dense(channels, classes)}"
        f" steps=1 batch={n(24, 48)}",
        "lstm": f"lstm f32 500x{n(30, 70)}x{features} 500 {dense(features, 4 * hidden)} {hidden}x{4 * hidden}"
        f" {dense(hidden, classes)} steps=2 batch={n(24, 72)}",
        "embeddings": f"embeddings f32 20000x{n(10, 30)} 20000 {tables} steps=4 batch={n(500, 1500)}",
        "logistic": f"logistic f32 {rows}x{columns} {rows}x1 {dense(columns, 1)} steps=4",
        "autoencoder": f"autoencoder f32 5000x{pixels} 5000 {dense(pixels, outer, inner, outer, pixels)}"
        f" steps=4 batch={n(150, 500)}",
        "second_derivatives": f"poisson f32 {points}x2 {points} {dense(2, *[neurons] * 3, 1)} steps=2",
        "pairwise_energy": f"charges f32 {bodies} {bodies} 3x{bodies} steps=4",
    }


def select(wanted: list[str]) -> list[str]:
    return matching(list(lines(0)), wanted)


def run(workers: list[Worker], names: list[str], threads: int, seed: int) -> dict[str, Any]:
    workloads = lines(seed)
    results: dict[str, Result] = {}
    rows = []
    for name in names:
        result = results[name] = race(workers, workloads[name], PACE)
        eager, compiled = (result.seconds(OURS, variants=way) for way in ("eager", "compiled"))
        best, torch = result.best(*PEERS), result.seconds("torch")
        against = (
            [f"{microseconds(best.seconds)} ({best.library})", figure(over(best.seconds, compiled))]
            if best
            else ["", ""]
        )
        rows.append(
            [
                f"`{name}`",
                microseconds(compiled),
                *against,
                *map(microseconds, (eager, torch)),
                figure(over(torch, eager)),
            ]
        )
        progress(" ".join(rows[-1]))
    header = ["Workload", "Compiled", "Best peer", "Ratio", "Eager", "Eager PyTorch", "Ratio"]
    print_table(f"Microseconds for a step, at the sizes of seed {seed}", header, rows)
    m = targets.Measurements(workloads, results, {}, [worker.name for worker in workers])
    verdicts = [
        *targets.mean("Compiled, against the best peer", m.speed(list(workloads), "compiled", *PEERS), 2, 1),
        *targets.mean("Eager, against eager PyTorch", m.speed(list(workloads), "eager", "torch"), 1.5, 0.9),
    ]
    cells = ([v.work, v.target, v.verdict, v.measured] for v in verdicts)
    print_table("Targets", ["Work", "Target", "Verdict", "Measured"], cells, words=4)
    return {
        "workloads": {name: workloads[name] for name in names},
        "timings": {name: [asdict(timing) for timing in result.timings] for name, result in results.items()},
        "problems": [f"`{name}`: {fault}" for name, result in results.items() for fault in result.problems],
    }

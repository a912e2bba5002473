"""What the library aims for, and whether one run meets it."""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from peers.spec import SCIENCE, Spec

from .memory import TRAININGS
from .race import Result
from .report import figure
from .workers import OURS, PYTHON_PEERS, RUST_PEERS

STEPS = ("iris", "morse_fcn", "mlp_b32", "mlp_b256", "cnn_b64")
EITHER = ("eager", "compiled")

Figures = dict[str, float | None]
"""A number for each workload that a target covers, or None where this run lacks it."""


@dataclass(frozen=True)
class Verdict:
    work: str
    target: str
    verdict: str
    measured: str


@dataclass(frozen=True)
class Measurements:
    workloads: dict[str, str]
    results: dict[str, Result]
    peaks: dict[str, dict[str, int]]
    libraries: list[str]

    def seconds(self, name: str, *libraries: str, variants: str | tuple[str, ...] = "") -> float | None:
        """A time counts only if its results agreed, and all of these libraries ran."""
        result = self.results.get(name)
        if result is None or result.problems or not set(libraries) <= set(self.libraries):
            return None
        return result.seconds(*libraries, variants=variants)

    def speed(self, names: Sequence[str], ours: str | tuple[str, ...], *peers: str) -> Figures:
        """The best peer's time over ours."""
        return {n: over(self.seconds(n, *peers), self.seconds(n, OURS, variants=ours)) for n in names}

    def among_ours(self, names: Sequence[str], above: str, below: str) -> Figures:
        return {n: over(*(self.seconds(n, OURS, variants=way) for way in (above, below))) for n in names}


def timed_both_ways(workloads: dict[str, str]) -> dict[str, str]:
    """Those that run warm, both eager and compiled."""
    return {
        name: line
        for name, line in workloads.items()
        if not Spec.parse(line).cold and not name.startswith(("load_", "ext_"))
    }


def over(a: float | None, b: float | None) -> float | None:
    return None if a is None or b is None else a / b


def verdict(
    work: str, target: str, figures: Figures, judge: Callable[[dict[str, float]], tuple[bool, str]]
) -> Iterator[Verdict]:
    if known := {name: number for name, number in figures.items() if number is not None}:
        is_met, measured = judge(known)
        whole = "met" if is_met else "**missed**"
        yield Verdict(
            work, target, whole if known == figures else f"only {len(known)} of {len(figures)} ran", measured
        )


def each(work: str, figures: Figures, least: float = 0, most: float = math.inf) -> Iterator[Verdict]:
    def judge(known: dict[str, float]) -> tuple[bool, str]:
        worst_first = sorted(known, key=known.__getitem__, reverse=not least)
        shown = [figure(known[n]) + f" (`{n}`)" * (len(figures) > 1) for n in worst_first[:3]]
        return all(least <= number <= most for number in known.values()), ", ".join(shown)

    return verdict(work, f"at least {least:g}" if least else f"at most {most:g}", figures, judge)


def mean(work: str, figures: Figures, least_mean: float, least: float = 0) -> Iterator[Verdict]:
    def judge(known: dict[str, float]) -> tuple[bool, str]:
        average, worst = statistics.geometric_mean(known.values()), min(known, key=known.__getitem__)
        measured = f"{figure(average)}; lowest {figure(known[worst])} (`{worst}`)"
        return average >= least_mean and known[worst] >= least, measured

    return verdict(
        work, f"geometric mean {least_mean:g}" + f", none under {least:g}" * bool(least), figures, judge
    )


def one_thread(m: Measurements) -> Iterator[Verdict]:
    yield from each("`matmul_1024`, against PyTorch", m.speed(["matmul_1024"], "eager", "torch"), 0.85)
    sums = m.speed(["sum_axis0_2000x2000", "sum_axis1_2000x2000"], "eager", "numpy")
    yield from each("Sums along an axis, against NumPy", sums, 0.9)


def against_peers(m: Measurements) -> Iterator[Verdict]:
    everyone = (*PYTHON_PEERS, *RUST_PEERS)
    yield from mean(
        "Compiled training steps, against the best peer", m.speed(STEPS, "compiled", *everyone), 2, 1
    )
    eager = m.speed(STEPS, "eager", "torch", "candle")
    yield from mean("Eager training steps, against eager PyTorch and candle", eager, 2, 1)
    cold = m.speed(["line_fit_cold", "plane_fit_cold"], EITHER, *PYTHON_PEERS)
    yield from each("1,000 revisions from a cold start, against the best peer", cold, 10)

    fused = {
        2: ["lifted_normalize_100000x16", "lifted_sqdist_1000x1000x64"],
        1: ["lifted_dot_256x784x256", "chain_4m"],
    }
    for least, names in fused.items():
        work = f"Compiled {' and '.join(f'`{name}`' for name in names)}, against the best peer"
        yield from each(work, m.speed(names, "compiled", *everyone), least)

    specs = {name: Spec.parse(line) for name, line in m.workloads.items()}
    science = [name for name, spec in specs.items() if spec.operation in SCIENCE]
    work = "The scientist's operations, against the better of NumPy and JAX"
    yield from mean(work, m.speed(science, EITHER, "numpy", "jax"), 1.5, 0.8)
    apart = ("solver", "sampler", "roots", "causal", "lifted_", "chain", "ext", "load_")
    kernels = [
        name
        for name, spec in specs.items()
        if not (spec.steps or spec.operation.startswith(apart) or name in science)
    ]
    work = f"The other {len(kernels)} kernels, against the best Python peer"
    yield from mean(work, m.speed(kernels, EITHER, *PYTHON_PEERS), 1.5, 0.9)
    yield from mean(
        "The same kernels, against ndarray and candle", m.speed(kernels, EITHER, *RUST_PEERS), 1.5
    )
    yield from each(
        "Loading a 400 MB `.npy`, against NumPy", m.speed(["load_npy_400mb"], "eager", "numpy"), 1
    )
    yield from each(
        "Loading a million-row CSV, against pandas", m.speed(["load_csv_1m"], "eager", "numpy"), 1
    )


def loops_and_attention(m: Measurements) -> Iterator[Verdict]:
    loops = [name for name in m.workloads if name.startswith("loop_")] + ["line_fit", "plane_fit"]
    yield from each("Loops on a few numbers, against JAX", m.speed(loops, "compiled", "jax"), 1)
    attention = m.speed(["attention_4096"], "compiled", "torch")
    yield from each("Plainly written causal attention, against PyTorch's fused kernel", attention, 1)


def costs(m: Measurements) -> Iterator[Verdict]:
    scalars = m.among_ours(["ext1_scalars_1m", "ext2_scalars_1m"], "eager", "hand")
    yield from each("Time of plain `ext` at rank 0, over a hand-written loop's", scalars, most=4)
    rows = {n: over(1, x) for n, x in m.speed(["ext1_rows_100000x16"], "eager", "ndarray").items()}
    yield from each("Time of plain `ext1` on rows of 16, over a loop's on ndarray rows", rows, most=2)
    chain = m.among_ours(["chain_4m"], "compiled", "hand")
    yield from each("Time of the fused chain, over a hand-written SIMD loop's", chain, most=1.3)
    dense = m.among_ours(["ext_dense_b32", "ext_dense_b256"], "compiled", "linear")
    yield from each("Time of a compiled step with `ext` layers, over one with `linear`", dense, most=1.1)
    compiling = {"compile_morse": over(m.seconds("compile_morse", OURS, variants="compiled"), 1e-3)}
    yield from each("Milliseconds to compile and run a step of the residual Morse network", compiling, most=5)
    warm = list(timed_both_ways(m.workloads))
    yield from each("Compiled time, over eager time", m.among_ours(warm, "compiled", "eager"), most=1)

    loaded = {"load_npy_400mb": over(m.peaks.get("load_npy_400mb", {}).get(OURS), 400e6)}
    yield from each("Peak memory of loading the `.npy`, over its size", loaded, most=1.2)
    trained = {n: over(*(m.peaks.get(n, {}).get(library) for library in (OURS, "torch"))) for n in TRAININGS}
    yield from each("Peak memory of the Fashion-MNIST example, over PyTorch's", trained, most=0.5)


def judge(m: Measurements, threads: int) -> list[Verdict]:
    """Each target is stated for one thread or for two."""
    return (
        [*one_thread(m)]
        if threads == 1
        else [*against_peers(m), *loops_and_attention(m), *costs(m)]
        if threads == 2
        else []
    )

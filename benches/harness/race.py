"""Times one workload in every worker, in turns, and checks that their results agree."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field

from peers.spec import Spec

from .workers import OURS, Worker, WorkerError

SLOW_SECONDS = 0.25
"""A variant that takes this long a call is not warmed up, and gets fewer turns."""

Digest = list[tuple[str, list[float]]]


@dataclass(frozen=True)
class Pace:
    rounds: int
    samples_a_turn: int
    seconds_a_sample: float


CAREFUL = Pace(rounds=7, samples_a_turn=2, seconds_a_sample=0.008)


@dataclass(frozen=True)
class Timing:
    library: str
    variant: str
    seconds: float
    """For a call, or for a step of warm training."""


@dataclass
class Result:
    timings: list[Timing] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def best(self, *libraries: str, variants: str | tuple[str, ...] = "") -> Timing | None:
        """The fastest in these libraries, among the variants whose label starts so."""
        found = [t for t in self.timings if t.library in libraries and t.variant.startswith(variants)]
        return min(found, key=lambda t: t.seconds, default=None)

    def seconds(self, *libraries: str, variants: str | tuple[str, ...] = "") -> float | None:
        best = self.best(*libraries, variants=variants)
        return best.seconds if best else None


@dataclass
class Runner:
    worker: Worker
    label: str
    digest: Digest = field(default_factory=list)
    repeats: int = 1
    samples: list[float] = field(default_factory=list)

    def sample(self) -> float:
        return float(self.worker.ask(f"time {self.label} {self.repeats}")) / self.repeats

    def typical(self) -> float:
        """The lower quartile: whatever else runs on the machine can only add time."""
        return sorted(self.samples)[len(self.samples) // 4]

    def prepare(self, spec: Spec, pace: Pace) -> None:
        with self.worker.turn():
            self.digest = digest_in(self.worker.ask(f"check {self.label}"))
            if spec.steps and not spec.cold:
                self.sample()  # The check ran another loop, so this one has yet to compile.
            while (seconds := self.sample()) * self.repeats < pace.seconds_a_sample / 2:
                self.repeats = min(math.ceil(pace.seconds_a_sample / max(seconds, 1e-9)), 100 * self.repeats)
            if seconds > SLOW_SECONDS:
                self.samples.append(seconds)

    def take_turn(self, pace: Pace) -> None:
        if sum(self.samples) * self.repeats > 4 * SLOW_SECONDS:
            return
        with self.worker.turn():
            start, first = time.perf_counter(), self.sample()
            # The first sample refills the caches and wakes the threads. To a long call that is nothing.
            is_long = time.perf_counter() - start > 10 * pace.seconds_a_sample
            self.samples += [first] if is_long else [self.sample() for _ in range(pace.samples_a_turn)]


def digest_in(answer: str) -> Digest:
    return [(shape, list(map(float, numbers))) for shape, *numbers in map(str.split, answer.split("|"))]


def in_doubles(worker: Worker, line: str) -> dict[str, Digest]:
    """Each variant's result in f64, for a workload whose rounding in f32 moves theta by up to a tenth, in
    any library."""
    if not line.startswith("resnet f32"):
        return {}
    labels = worker.ask_once(f"load {line.replace('f32', 'f64')}").split()
    return {label: digest_in(worker.ask_once(f"check {label}")) for label in labels}


def disagreement(got: Digest, want: Digest, spec: Spec) -> str | None:
    # Adam divides by a gradient's size, which magnifies the rounding in gradients near zero.
    tolerance = 1e-6 if spec.precision == "f64" else 2e-2 if spec.steps else 1e-3
    shapes = [[shape for shape, _ in digest] for digest in (got, want)]
    if shapes[0] != shapes[1]:
        return f"shapes {shapes[0]} against {shapes[1]}"
    for position, ((_, ours), (_, theirs)) in enumerate(zip(got, want, strict=True)):
        distance, size = math.dist(ours, theirs), math.hypot(*theirs)
        if not distance <= tolerance * size:
            return f"result {position} has length {size:.3g}, and is off by {distance:.3g}"
    return None


def race(workers: list[Worker], line: str, pace: Pace, ours: str = "") -> Result:
    """Of our variants, only those whose label starts with `ours` take part."""
    spec, result, runners = Spec.parse(line), Result(), []
    for worker in workers:
        try:
            exact = in_doubles(worker, line)
            for label in worker.ask_once(f"load {line}").split():
                if worker.name != OURS or label.startswith(ours):
                    runner = Runner(worker, label)
                    runner.prepare(spec, pace)
                    runner.digest = exact.get(label, runner.digest)
                    runners.append(runner)
        except WorkerError as error:
            result.problems.append(str(error))
    for _ in range(pace.rounds):
        for runner in runners:
            runner.take_turn(pace)

    steps = 1 if spec.cold else spec.steps or 1
    for runner in runners:
        reference = min(runners, key=lambda r: (r.worker.name != "torch", r.worker.name == OURS))
        result.timings.append(Timing(runner.worker.name, runner.label, runner.typical() / steps))
        if difference := disagreement(runner.digest, reference.digest, spec):
            names = [f"{r.worker.name} ({r.label})" for r in (runner, reference)]
            result.problems.append(f"{names[0]} disagrees with {names[1]}: {difference}")
    return result

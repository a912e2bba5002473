"""Checks real models against PyTorch, and times them beside it.

    python benches/models.py HUB                 the agreement, and then the speed
    python benches/models.py HUB --only decode,resnet --ways f32,bf16

HUB is a folder with the folders distilgpt2, SmolLM2-135M-Instruct and resnet18.a1_in1k.
It exits with 1 if results disagree. A missed target is only reported.
"""

from __future__ import annotations

import argparse
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

from harness.race import Pace, Runner, disagreement
from harness.report import figure, hardware, print_table, progress
from harness.workers import OURS, Worker, WorkerError, build
from peers.spec import Spec

GPT2, SMOL, RESNET = (f"model=HUB/{n}" for n in ("distilgpt2", "SmolLM2-135M-Instruct", "resnet18.a1_in1k"))
AGREEMENTS = {
    "distilgpt2 scores": f"scores f32 1 {GPT2}",
    "distilgpt2 greedy tokens": f"greedy f32 64 {GPT2}",
    "distilgpt2 tuning losses": f"tune f32 2x33 steps=20 {GPT2}",
    "SmolLM2 scores": f"scores f32 1 {SMOL}",
    "SmolLM2 greedy tokens": f"greedy f32 64 {SMOL}",
    "SmolLM2 tuning losses": f"tune f32 2x33 steps=20 {SMOL}",
    "ResNet-18 scores": f"classify f32 2x3x224x224 {RESNET}",
    "ResNet-18 tuning losses": f"tune f32 4x3x96x96 steps=20 {RESNET}",
}
TOLERANCE = 1e-3
WORKLOADS = {
    "decode": f"decode f32 1x128 steps=16 places=192 {SMOL}",
    "prefill_128": f"prefill f32 1x128 {SMOL}",
    "resnet18_b1": f"classify f32 1x3x224x224 {RESNET}",
    "resnet18_b8": f"classify f32 8x3x224x224 {RESNET}",
    "conv_depthwise": "conv f32 8x128x56x56 128x1x3x3 stride=1 pad=1 dilation=1 groups=128",
    "conv_dilated": "conv f32 8x64x56x56 64x64x3x3 stride=1 pad=2 dilation=2 groups=1",
    "conv_transposed": "conv_transpose f32 8x128x28x28 128x64x4x4 stride=2 pad=1 dilation=1 groups=1",
}
SIZES = {
    "192 places, batch of 1": WORKLOADS["decode"],
    "2,048 places, batch of 1": f"decode f32 1x128 steps=16 places=2048 {SMOL}",
    "192 places, batch of 2": f"decode f32 2x128 steps=16 places=192 {SMOL}",
}
WAYS = ["f32", "f32-compiled", "bf16", "bf16-compiled"]
PACE = Pace(rounds=7, samples_a_turn=1, seconds_a_sample=0.03)
THREADS = 2


def runners(stack: ExitStack, line: str, way: str) -> list[Runner]:
    """Each variant of a workload, in a process of its own. `way` is one of PyTorch's, or ours."""
    if way == OURS:
        command = [build("--manifest-path", "examples/pretrained/Cargo.toml", "--bench", "models")]
    else:
        command = [sys.executable, "-m", "peers", "torch-models"]
    name = OURS if way == OURS else "torch-compile" if way.endswith("compiled") else "torch"
    worker = stack.enter_context(Worker(name, THREADS, command))
    return [Runner(worker, label) for label in worker.ask_once(f"load {line} way={way}").split()]


def largest_difference(line: str) -> tuple[int, float]:
    """How many numbers the two libraries give, and how far apart any two are."""
    numbers = []
    for way in (OURS, "f32"):
        with ExitStack() as stack:
            [runner] = runners(stack, line, way)
            pieces = runner.worker.ask_once(f"check {runner.label}").split("|")
            numbers.append([float(word) for piece in pieces for word in piece.split()[1:]])
    differences = [abs(ours - theirs) for ours, theirs in zip(*numbers, strict=True)]
    return len(differences), max(d if d == d else float("inf") for d in differences)


def take_turns(racers: list[Runner], spec: Spec, rounds: int) -> None:
    for runner in racers:
        runner.prepare(spec, PACE)
        runner.samples.clear()
    for _ in range(rounds):
        for runner in racers:
            with runner.worker.turn():
                runner.samples.append(runner.sample())


def sized(lines: dict[str, str]) -> list[list[str]]:
    """Our own decoding at each size, in turns. The differences are small, so it takes more rounds."""
    spec = Spec.parse(WORKLOADS["decode"])
    with ExitStack() as stack:
        ours = [runner for line in lines.values() for runner in runners(stack, line, OURS)]
        take_turns(ours, spec, 3 * PACE.rounds)
        peaks = [runner.worker.peak_bytes() / 1e6 for runner in ours]
    times = [1e3 * runner.typical() / spec.steps for runner in ours]
    return [
        [name, *map(figure, [time, time / times[0], peak])]
        for name, time, peak in zip(lines, times, peaks, strict=True)
    ]


def timed(name: str, line: str, ways: list[str], problems: list[str]) -> list[str]:
    spec = Spec.parse(line)
    with ExitStack() as stack:
        ours = runners(stack, line, OURS)
        theirs = [runner for way in ways for runner in runners(stack, line, way)]
        take_turns(ours + theirs, spec, PACE.rounds)
        megabytes = ours[0].worker.peak_bytes() / 1e6
    for reference in (runner for runner in theirs if runner.label == "f32"):
        faults = (disagreement(runner.digest, reference.digest, spec) for runner in ours)
        problems += [f"{name}: {fault}" for fault in faults if fault]
    best, times = min(runner.typical() for runner in ours), {r.label: r.typical() for r in theirs}
    single = [seconds for way, seconds in times.items() if way.startswith("f32")]
    ratios = [min(peers) / best if peers else None for peers in (single, list(times.values()))]
    milliseconds = [1e3 * seconds / (spec.steps or 1) for seconds in (best, *times.values())]
    return [f"`{name}`", *map(figure, [*milliseconds, *ratios, megabytes])]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("hub", type=Path)
    parser.add_argument("--only", default="", help="parts of names, with commas between")
    parser.add_argument("--ways", default=",".join(WAYS), help="PyTorch's types and modes")
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # Unwinding ends the stopped workers too.
    ways = [way for way in WAYS if way in args.ways.split(",")]
    problems: list[str] = []

    def is_chosen(name: str) -> bool:
        return any(part in name for part in args.only.split(","))

    def located(line: str) -> str:
        return line.replace("HUB", str(args.hub.resolve()))

    def chosen(table: dict[str, str]) -> list[tuple[str, str]]:
        return [(name, located(line)) for name, line in table.items() if is_chosen(name)]

    print(f"{hardware()}, {THREADS} threads.\n")
    agreements = []
    for name, line in chosen(AGREEMENTS):
        progress(name)
        count, difference = largest_difference(line)
        agreements.append([name, f"{count:,}", f"{difference:.1e}"])
        problems += [f"{name} differ by {difference:.1e}"] * (difference > TOLERANCE)
    print_table("Against PyTorch in f32", ["Result", "Numbers", "Largest difference"], agreements)
    rows = []
    for name, line in chosen(WORKLOADS):
        progress(name)
        rows.append(timed(name, line, ways, problems))
    header = ["Workload", "Ours", *ways, "Ratio to f32", "Ratio to best", "Our peak MB"]
    print_table("Milliseconds, for a token where it decodes", header, rows)
    if is_chosen("sizes"):
        progress("sizes")
        rows = sized({name: located(line) for name, line in SIZES.items()})
        print_table("Our decoding, by size", ["Size", "Milliseconds", "Over the first", "Peak MB"], rows)
    print(*(f"- {problem}" for problem in problems), sep="\n")
    return bool(problems)


if __name__ == "__main__":
    try:
        sys.exit(int(main()))
    except WorkerError as error:
        sys.exit(f"{error}\nhelp: benches/README.md says what to install")

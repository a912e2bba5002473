"""Peak resident memory, each time of a new process."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from .report import progress
from .workers import OURS, Worker, WorkerError, build, start

TRAININGS = {"fashion_mnist_mlp": "mlp", "fashion_mnist_cnn": "cnn"}
DATA = Path(os.environ.get("FASHION_MNIST_DIR", "/usr/share/datasets/fashion-mnist"))


def peak_of(library: str, line: str, threads: int) -> int:
    """What a workload's inputs and one call of its first variant add to an idle worker."""
    with Worker(library, threads) as worker, worker.turn():
        worker.ask("version")
        idle = worker.peak_bytes()
        worker.ask(f"time {worker.ask(f'load {line}').split()[0]} 1")
        return worker.peak_bytes() - idle


def peak_of_program(command: list[str], threads: int) -> int:
    with start(command, threads) as process:
        assert process.stdout is not None
        last_line = process.stdout.read().strip().rpartition("\n")[2]
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise WorkerError(f"`{' '.join(command)}` failed")
    progress(f"{' '.join(command)}: {last_line}")
    return usage.ru_maxrss * 1024


def training_peaks(name: str, libraries: list[str], threads: int) -> dict[str, int]:
    """The whole process of the `fashion_mnist` example, and of the same training in PyTorch."""
    if not DATA.is_dir():
        raise WorkerError(f"{DATA} is missing: install dataset-fashion-mnist, or set FASHION_MNIST_DIR")
    programs = {
        OURS: [build("--example", "fashion_mnist")],
        "torch": [sys.executable, "-m", "peers.fashion_mnist"],
    }
    return {
        library: peak_of_program([*program, str(DATA), TRAININGS[name]], threads)
        for library, program in programs.items()
        if library in libraries
    }

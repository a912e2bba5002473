"""Builds and starts the workers: one long-lived process for each library.

A worker reads one request a line, and replies with a line that starts with `ok` or `error`.

| Request | Reply |
|---|---|
| `load SPEC` | The labels of its spellings of that workload; none if it lacks the workload. |
| `check LABEL` | For each result, its shape and a sample of its numbers, with a bar between results. |
| `time LABEL N` | The seconds that N calls took. |
| `version` | The library's version. |
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

BENCHES = Path(__file__).resolve().parent.parent
ROOT = BENCHES.parent
OURS = "little-tensor"
OURS_VARIABLE = "WORKLOADS_PROGRAM"
"""It names our worker, if that has been built already."""
PYTHON_PEERS = ("numpy", "torch", "torch-compile", "jax")
RUST_PEERS = ("ndarray", "candle")


class WorkerError(Exception):
    """A worker refused a request, or died."""


@cache
def build(*target: str) -> str:
    """The path of a program, built as users build: for release, and for any processor."""
    command = ["cargo", "build", "--release", "--quiet", "--message-format=json-render-diagnostics", *target]
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise WorkerError(f"`cargo build --release {' '.join(target)}` failed")
    messages = map(json.loads, done.stdout.splitlines())
    programs = {m["target"]["name"]: str(m["executable"]) for m in messages if m.get("executable")}
    # A benchmark brings its package's other programs with it.
    return programs.get(target[-1]) or programs.popitem()[1]


def command_of(name: str) -> list[str]:
    if name == OURS:
        return [os.environ.get(OURS_VARIABLE) or build("--bench", "workloads"), "--serve"]
    if name in RUST_PEERS:
        return [build("--manifest-path", "benches/rust_peers/Cargo.toml"), name]
    return [sys.executable, "-m", "peers", name]


def environment(threads: int) -> dict[str, str]:
    pools = ("OMP", "MKL", "OPENBLAS", "RAYON", "MATMUL", "CANDLE")
    return {
        "OMP_PROC_BIND": "true",  # One OpenMP thread to a core.
        "TORCHINDUCTOR_CACHE_DIR": str(ROOT / "target/bench/inductor"),
        "TORCHINDUCTOR_COMPILE_THREADS": "1",  # No pool of compilers that outlives its turn.
        **os.environ,
        **{f"{pool}_NUM_THREADS": str(threads) for pool in pools},
        "PYTHONPATH": str(BENCHES),
    }


def start(command: list[str], threads: int, **variables: str) -> subprocess.Popen[str]:
    """Starts a program on as many cores as it has threads. JAX sizes its pool from that."""
    cores = sorted(os.sched_getaffinity(0))[-threads:]
    return subprocess.Popen(
        command,
        cwd=ROOT,
        env=environment(threads) | variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )


class Worker:
    """It is stopped between its turns, since idle OpenMP and BLAS threads spin on the others' cores."""

    def __init__(self, name: str, threads: int, command: list[str] | None = None) -> None:
        # Without this, conda-forge's `torch.compile` emits scalar code.
        sleef = Path(sys.prefix, "lib/libsleef.so")
        preload = {"LD_PRELOAD": str(sleef)} if name == "torch-compile" and sleef.exists() else {}
        self.name, self.process = name, start(command or command_of(name), threads, **preload)

    def __enter__(self) -> Worker:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    @contextmanager
    def turn(self) -> Iterator[None]:
        self.process.send_signal(signal.SIGCONT)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGSTOP)

    def ask(self, request: str) -> str:
        """Call this within a turn."""
        assert self.process.stdin is not None and self.process.stdout is not None
        if self.process.poll() is None:
            print(request, file=self.process.stdin, flush=True)
        status, _, reply = self.process.stdout.readline().strip().partition(" ")
        if status != "ok":
            raise WorkerError(f"{self.name} on `{request}`: {reply or 'the worker has died'}")
        return reply

    def ask_once(self, request: str) -> str:
        with self.turn():
            return self.ask(request)

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024

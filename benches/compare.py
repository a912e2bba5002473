"""Times little-tensor and its peers in turns, checks that they agree, and prints Markdown tables.

    python benches/compare.py                       every workload of workloads.txt, and the targets
    python benches/compare.py --only mlp,matmul_64 --threads 2 --peers torch,jax
    python benches/compare.py --wide --only 'sum backward,softmax'
    python benches/compare.py --growth
    python benches/compare.py --compiled
    python benches/compare.py --gpu
    python benches/compare.py --steps --seed 7

It exits with 1 if results disagree or a workload fails. A missed target is only reported.
"""

from __future__ import annotations

import argparse
import json
import os
import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from harness import gpu, growth, headline, replay, steps, wide
from harness.report import hardware
from harness.workers import (
    OURS,
    OURS_VARIABLE,
    PYTHON_PEERS,
    ROOT,
    RUST_PEERS,
    Worker,
    WorkerError,
    build,
    command_of,
)

PEERS = (*PYTHON_PEERS, *RUST_PEERS)


def commas(text: str) -> list[str]:
    return text.split(",")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--wide", action="store_const", const=wide, dest="mode", help=wide.__doc__)
    mode.add_argument("--growth", action="store_const", const=growth, dest="mode", help=growth.__doc__)
    mode.add_argument("--compiled", action="store_const", const=replay, dest="mode", help=replay.__doc__)
    mode.add_argument("--gpu", action="store_const", const=gpu, dest="mode", help=gpu.__doc__)
    mode.add_argument("--steps", action="store_const", const=steps, dest="mode", help=steps.__doc__)
    parser.set_defaults(mode=headline)
    parser.add_argument(
        "--only", type=commas, default=[""], help="names, or parts of names, with commas between"
    )
    parser.add_argument("--threads", type=commas, help="1,2 by default; 2 in the other modes")
    parser.add_argument("--peers", type=commas, help=f"some of {','.join(PEERS)}")
    parser.add_argument("--seed", type=int, default=1, help="it draws the sizes of --steps")
    parser.add_argument("--json", type=Path, help="where every timing goes; by default under target/bench")
    args = parser.parse_args()

    is_headline, cores = args.mode is headline, len(os.sched_getaffinity(0))
    if args.mode is steps:
        args.peers = args.peers or steps.PEERS
    elif args.peers and not is_headline:
        parser.error("--wide, --growth, --compiled and --gpu choose their own peers, so they take no --peers")
    args.peers = args.peers or (PEERS if is_headline else [] if args.mode is replay else ["torch"])
    args.threads = args.threads or (["1", "2"] if is_headline else ["2"])
    args.json = args.json or ROOT / f"target/bench/{args.mode.__name__.removeprefix('harness.')}.json"
    if unknown := [peer for peer in args.peers if peer not in PEERS]:
        parser.error(f"unknown peers: {', '.join(unknown)}; choose from {', '.join(PEERS)}")
    if not all(count.isdigit() and 1 <= int(count) <= cores for count in args.threads):
        parser.error(f"--threads takes numbers from 1 to {cores}, the cores that this process may use")
    if unmatched := [wanted for wanted in args.only if not args.mode.select([wanted])]:
        parser.error(f"nothing matches --only {', '.join(unmatched)}")
    return args


def main() -> int:
    args = arguments()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # Unwinding ends the stopped workers too.
    if args.mode is gpu and OURS_VARIABLE not in os.environ:
        os.environ[OURS_VARIABLE] = build("--bench", "workloads", "--features", "gpu")
    libraries = [OURS, *args.peers]
    for library in libraries:
        command_of(library)  # Everything is built before anything is timed.
    runs: list[dict[str, Any]] = []
    for threads in map(int, args.threads):
        with ExitStack() as stack:
            workers = [stack.enter_context(Worker(library, threads)) for library in libraries]
            versions = {worker.name: worker.ask_once("version") for worker in workers}
            print(f"## {threads} thread{'s' * (threads > 1)}\n")
            print(f"{hardware()}; {', '.join(f'{name} {version}' for name, version in versions.items())}.\n")
            run = args.mode.run(
                workers, args.mode.select(args.only), threads, *[args.seed] * (args.mode is steps)
            )
        runs.append({"hardware": hardware(), "threads": threads, "versions": versions, **run})
        if run["problems"]:
            print("### Problems\n", *(f"- {problem}" for problem in run["problems"]), "", sep="\n")
        args.json.parent.mkdir(parents=True, exist_ok=True)
        args.json.write_text(json.dumps(runs, indent=1))
    print(f"Every timing is in {args.json}.", file=sys.stderr)
    return any(run["problems"] for run in runs)


if __name__ == "__main__":
    try:
        sys.exit(int(main()))
    except WorkerError as error:
        sys.exit(f"{error}\nhelp: benches/README.md says what to install; --peers leaves libraries out")

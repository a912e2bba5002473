"""A worker: it answers the requests that harness/workers.py describes."""

from __future__ import annotations

import importlib
import os
import sys
import time
import traceback

import numpy as np

from .common import Array, Variant
from .spec import Spec, shape_text

SAMPLES = 256


def digest(array: Array) -> str:
    array = np.asarray(array)
    size = array.size
    positions = np.arange(size) if size <= SAMPLES else np.arange(SAMPLES) * 2654435761 % size
    return " ".join([shape_text(array.shape), *(repr(float(x)) for x in array.flat[positions])])


def main() -> None:
    # Whatever a library prints must not be taken for a reply.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    peer = importlib.import_module(f"peers.{sys.argv[1].replace('-', '_')}_peer")
    variants: dict[str, Variant] = {}

    def answer(request: str, argument: str) -> str:
        if request == "load":
            variants.clear()
            variants.update((variant.label, variant) for variant in peer.variants(Spec.parse(argument)))
            return " ".join(variants)
        if request == "check":
            return " | ".join(map(digest, variants[argument].check()))
        if request == "version":
            return str(peer.VERSION)
        label, repeats = argument.split()
        call, calls = variants[label].call, range(int(repeats))
        start = time.perf_counter()
        for _ in calls:
            call()
        return str(time.perf_counter() - start)

    for line in sys.stdin:
        request, _, argument = line.strip().partition(" ")
        try:
            reply = f"ok {answer(request, argument)}"
        except Exception as error:
            traceback.print_exc()
            reply = f"error {' '.join(repr(error).split())}"
        print(reply, file=replies, flush=True)


main()

"""Markdown, and numbers as a reader wants them."""

from __future__ import annotations

import platform
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path


def hardware() -> str:
    names = [line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name")]
    return f"{names[0].partition(': ')[2] if names else platform.machine()}, {platform.system()}"


def figure(number: float | None) -> str:
    """Three significant digits, or the whole number."""
    return "" if number is None else f"{number:,.0f}" if number >= 99.95 else f"{number:#.3g}"


def microseconds(seconds: float | None) -> str:
    return figure(None if seconds is None else seconds * 1e6)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]], words: int = 1) -> None:
    """The first `words` columns are text, and the rest are numbers. A table without rows is left out."""
    if body := list(rows):
        rule = ["---" if column < words else "--:" for column in range(len(header))]
        print(f"### {title}\n", *(f"| {' | '.join(row)} |" for row in (header, rule, *body)), "", sep="\n")


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)

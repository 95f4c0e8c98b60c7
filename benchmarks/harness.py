"""Measure methods side by side, and lay the figures out as a table."""

import ctypes
import gc
import re
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Run:
    """What a method returned, its CPU seconds, and its peak memory beyond what was in use."""

    result: Any
    seconds: float
    megabytes: float


def measure(method):
    """Call `method()` once. Memory is the process's resident peak, and needs Linux."""
    baseline = _reset_peak()
    start = time.process_time()
    result = method()
    seconds = time.process_time() - start
    return Run(result, seconds, _status_megabytes("VmHWM") - baseline)


def compare(methods, repeats=1):
    """Run each of {name: method} in turn, `repeats` times over, and return {name: median Run}.

    Taking turns spreads any drift in the machine's speed over all methods alike.
    """
    rounds = [{name: measure(method) for name, method in methods.items()} for _ in range(repeats)]
    return {
        name: Run(
            rounds[0][name].result,
            float(np.median([runs[name].seconds for runs in rounds])),
            float(np.median([runs[name].megabytes for runs in rounds])),
        )
        for name in methods
    }


def geometric_mean(ratios):
    return float(np.exp(np.mean(np.log(list(ratios)))))


@dataclass
class Table:
    """A title, a paragraph on the method, and rows of {column: value}."""

    title: str
    method: str
    rows: list[dict[str, Any]] = field(default_factory=list)

    def to_markdown(self, name):
        columns = list(dict.fromkeys(column for row in self.rows for column in row))
        cells = [[_cell(row.get(column)) for column in columns] for row in self.rows]
        lines = [f"| {' | '.join(line)} |" for line in [columns, ["---"] * len(columns), *cells]]
        opening = [f"### {self.title}", "", f"{self.method} (`make bench ONLY={name}`)", ""]
        return "\n".join([*opening, *lines, ""])


def _cell(value):
    if value is None or value != value:
        return ""
    if isinstance(value, float | np.floating):
        return f"{value:,.0f}" if 100 <= abs(value) < 1e7 else f"{value:#.3g}"
    return str(value)


def _reset_peak():
    if sys.platform == "linux":
        gc.collect(1)
        # Freed pages that the allocator kept would hide what the next method takes.
        getattr(ctypes.CDLL(None), "malloc_trim", lambda _: None)(0)
        Path("/proc/self/clear_refs").write_text("5")
    return _status_megabytes("VmRSS")


def _status_megabytes(key):
    if sys.platform != "linux":
        return float("nan")
    return int(re.search(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1000

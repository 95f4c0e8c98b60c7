"""Refuse, before it starts, a job that cannot fit in this machine's memory."""

import functools
import sys
from contextlib import suppress
from pathlib import Path

import psutil

_ROOT = Path("/")


def require_memory(n_bytes: float, job: str, advice: str = "") -> None:
    """Raise MemoryError, with the size needed, if `job` takes more memory than is to be had."""
    limit = memory_limit()
    if n_bytes > limit:
        raise MemoryError(
            f"{job} would need {_format_size(n_bytes)} of memory, and there is "
            f"{_format_size(limit)}. {advice}".strip()
        )


def memory_limit() -> int:
    """The machine's memory in bytes, or the lowest cap on this process or on its container."""
    limits = [_physical_memory(), *_container_limits(_ROOT)]
    if sys.platform == "linux":
        import resource

        limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    return min(limit for limit in limits if limit > 0)  # -1 is no limit


@functools.cache
def _physical_memory() -> int:
    return psutil.virtual_memory().total


@functools.cache
def _container_limits(root: Path) -> list[int]:
    """The caps on this process's control group and those above it, as Docker and Slurm set them."""
    limits, mount = [], root / "sys/fs/cgroup"
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers and "memory" not in controllers.split(","):
                continue
            # Version 1 has a tree for each controller, and version 2 has one that names none.
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            for folder in (inner := Path(group.lstrip("/")), *inner.parents):
                with suppress(OSError, ValueError):  # absent, or "max"
                    limits.append(int((mount / controllers / folder / name).read_text()))
    return limits


def _format_size(n_bytes: float) -> str:
    return f"{n_bytes / 1e12:,.1f} TB" if n_bytes >= 1e12 else f"{n_bytes / 1e9:,.1f} GB"

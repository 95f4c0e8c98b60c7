"""Refuse, before it starts, a job that cannot fit in this machine's memory."""

import psutil


def require_memory(n_bytes: float, job: str, advice: str = "") -> None:
    """Raise MemoryError, with the size needed, if `job` takes more memory than is to be had."""
    limit = memory_limit()
    if n_bytes > limit:
        raise MemoryError(
            f"{job} would need {_format_size(n_bytes)} of memory, and there is "
            f"{_format_size(limit)}. {advice}".strip()
        )


def memory_limit() -> int:
    """The machine's memory in bytes, or the cap set on this process if that is lower."""
    limit = psutil.virtual_memory().total
    if hasattr(psutil, "RLIMIT_AS"):
        cap = psutil.Process().rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            return min(limit, cap)
    return limit


def _format_size(n_bytes: float) -> str:
    return f"{n_bytes / 1e12:,.1f} TB" if n_bytes >= 1e12 else f"{n_bytes / 1e9:,.1f} GB"

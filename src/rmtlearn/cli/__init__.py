"""The command line. Each command reads, fits and writes.

Commands import numerical libraries inside their function, so that `--help` answers at once.
"""

__all__: list[str] = []

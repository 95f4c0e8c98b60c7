"""Files to arrays and graphs, and results to files."""

from rmtlearn.io._read_graph import *  # noqa: F403
from rmtlearn.io._tables.read import read_table
from rmtlearn.io._tables.table import Table

__all__ = ["Table", "read_table"]

"""Files to arrays and graphs, and results to files."""

from rmtlearn.io._graphs import Graph, read_graph
from rmtlearn.io._tables.read import read_table
from rmtlearn.io._tables.table import Table

__all__ = ["Graph", "Table", "read_graph", "read_table"]

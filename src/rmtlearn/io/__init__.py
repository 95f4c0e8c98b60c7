"""Files to arrays and graphs, and results and models to files."""

from rmtlearn.io._graphs import Graph, read_graph
from rmtlearn.io._models.file import load_model, save_model
from rmtlearn.io._tables.read import read_table
from rmtlearn.io._tables.table import Table

__all__ = ["Graph", "Table", "load_model", "read_graph", "read_table", "save_model"]

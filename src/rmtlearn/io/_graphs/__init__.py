"""Graph files."""

from rmtlearn._core.graph import Graph
from rmtlearn.io._graphs._read import read_graph, read_node_labels

__all__ = ["Graph", "read_graph", "read_node_labels"]

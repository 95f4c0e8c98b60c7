"""Graph files."""

from rmtlearn._core.models.graph import Graph
from rmtlearn.io._graphs.read import read_graph, read_node_labels, read_node_sheet

__all__ = ["Graph", "read_graph", "read_node_labels", "read_node_sheet"]

"""Are these communities real?

A modularity method divides any network, even one whose links were shuffled. Here the same test
runs on a real network and on a copy rewired at random with every degree kept. Only the real one
has eigenvalues beyond the noise.
"""

import matplotlib.pyplot as plt
import networkx as nx
from _common import Example

from rmtlearn import plot
from rmtlearn.datasets import make_rewired_graph
from rmtlearn.graph import CommunityDetection
from rmtlearn.io import read_graph

example = Example()
path = example.path(
    "graphs/football.gml",
    credit="college football games of 2000 (Girvan and Newman 2002)",
    stand_in="the characters of Les Misérables (Knuth 1993)",
)
real = read_graph(path) if path else nx.les_miserables_graph()
matrix = real.adjacency if path else nx.to_scipy_sparse_array(real)
rewired = make_rewired_graph(matrix, random_state=example.rng)

figure, axes = plt.subplots(2, 2, figsize=(9, 7), height_ratios=[3, 2])
cases = [("The network", real, matrix), ("Rewired at random", rewired, rewired)]
for (top, bottom), (name, graph, links) in zip(axes.T, cases, strict=True):
    model = CommunityDetection(random_state=0).fit(graph)
    print(model.summary(), end="\n\n")
    n_louvain = len(nx.community.louvain_communities(nx.from_scipy_sparse_array(links), seed=0))
    found = model.n_communities_ if model.n_communities_ > 1 else "no"
    plot.network(graph, model.labels_, confidence=model.confidence_, ax=top)
    top.set_title(f"{name}: {found} communities\n(Louvain reports {n_louvain})")
    plot.graph_spectrum(model, ax=bottom)
example.finish(figure)

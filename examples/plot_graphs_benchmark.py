"""Overlap with the known groups of six real graphs

The table of Couillet (2016), with the number of groups given, and the default method added. The
printed figures come back to within three nodes, if the karate club is labeled by faction. With a
data folder, it reads graphs/NAME.edges and graphs/NAME.labels.
"""

import warnings

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
from _common import Example

from rmtlearn import TrustWarning
from rmtlearn.graph import CommunityDetection, overlap_score

example = Example()
karate = nx.Graph(nx.karate_club_graph().edges)
# Member 8 joined Mr. Hi's club, and sided with the officers.
factions = [data["club"] == "Officer" or i == 8 for i, data in nx.karate_club_graph().nodes.items()]
labeled = {"karate": (karate, np.array(factions))}
folder = example.path(
    "graphs",
    credit="Zachary; Krebs; Newman; Lusseau et al.; Adamic and Glance; Girvan and Newman",
    stand_in="Zachary's karate club alone",
)
for name in ["polbooks", "adjnoun", "dolphins", "polblogs", "football"] if folder else []:
    graph = nx.read_edgelist(folder / f"{name}.edges", nodetype=int)
    graph = graph.subgraph(max(nx.connected_components(graph), key=len)).copy()
    labeled[name] = graph, np.loadtxt(folder / f"{name}.labels", dtype=int)

methods = {f"α = {a}": {"method": "l_alpha", "degree_exponent": a} for a in (0, 0.5, 1)}
methods |= {"best α": {"method": "l_alpha"}, "Bethe": {"method": "bethe_hessian"}, "default": {}}
table = np.zeros((len(labeled), len(methods)))
for row, (graph, y) in enumerate(labeled.values()):
    k = len(set(y))
    for column, settings in enumerate(methods.values()):
        with warnings.catch_warnings(action="ignore", category=TrustWarning):
            labels = CommunityDetection(k, random_state=0, **settings).fit_predict(graph)
        table[row, column] = overlap_score(y[list(graph)], labels)

figure, ax = plt.subplots(figsize=(7, 1.2 + 0.45 * len(table)))
ax.imshow(table, "Blues", vmin=0, vmax=1.8, aspect="auto")
for (row, column), value in np.ndenumerate(table):
    ax.text(column, row, f"{value:.3f}", ha="center", va="center")
ax.set_xticks(range(len(methods)), methods)
ax.set_yticks(range(len(labeled)), labeled)
ax.set_title("Overlap: 0 is chance, 1 exact")
example.finish(figure)

"""Kinds of cell from raw counts

The largest component of raw counts is each cell's depth. `CountClustering` evens out the noise of
cells and genes instead, joins all cells that have no gap between them, and tests each marker gene
on clusters that were drawn without it.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from scipy import sparse
from sklearn.decomposition import PCA

from rmtlearn import plot
from rmtlearn.cluster import CountClustering
from rmtlearn.datasets import make_counts

example = Example()
path = example.path(
    "cells/pbmc_facs.npz",
    credit="sorted blood cells (Zheng et al. 2017, 10x Genomics)",
    stand_in="simulated counts",
)
if path:
    X, genes = sparse.load_npz(path).tocsr(), np.load(path)["genes"]
else:
    sizes = example.size([500, 300, 150, 40], quick=[80, 60, 40])
    X = make_counts(sizes, example.size(1000, quick=150), fold_change=6, random_state=0)[0]
    genes = np.array([f"gene {number}" for number in range(X.shape[1])])

model = CountClustering(random_state=0).fit(X)
best = list(dict.fromkeys(gene for markers in model.markers_ for gene in markers[:3]))

figure, (raw, cells, markers) = plt.subplots(1, 3, figsize=(13, 4.2))
plot.embedding(PCA(2, random_state=0).fit_transform(X.astype(float)), model.labels_, ax=raw)
raw.get_legend().remove()
raw.set_title("PCA of the raw counts")
plot.embedding(model.embedding_, model.labels_, ax=cells)
cells.set_title(f"{model.n_clusters_} clusters in {model.n_components_} components")
is_marker = model.q_values_[:, best] <= 0.05
plot.marker_genes(model.log2_fold_changes_[:, best], is_marker, genes[best], ax=markers)
markers.set_title("Marker genes (dots: q ≤ 0.05)")
example.finish(figure)

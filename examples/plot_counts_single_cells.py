"""Four kinds of cell from two donors

The simulated cells of the tutorial. With the donor given as the batch, `CountClustering` finds the
four kinds, one of them 2.5% of the cells. Each has a gap to its nearest, and its own marker genes.
"""

import matplotlib.pyplot as plt
from _common import Example

from rmtlearn import plot
from rmtlearn.cluster import CountClustering
from rmtlearn.datasets import make_counts

example = Example()
sizes, n_genes = example.size(([600, 370, 200, 30], 600), quick=([80, 60, 40], 150))
X, _, donors = make_counts(sizes, n_genes, n_batches=2, fold_change=5, random_state=0)
model = CountClustering(random_state=0).fit(X, batch=donors)
best = [gene for markers in model.markers_ for gene in markers[:4]]

figure, (cells, gaps, markers) = plt.subplots(1, 3, figsize=(12, 3.6))
plot.embedding(model.embedding_, model.labels_, ax=cells).set_title("Simulated cells")
plot.cluster_gaps(model.gap_positions_, ax=gaps).set_title("Gaps between the closest clusters")
gaps.set_xticks([0, 1], ["first", "second"])
is_marker, names = model.q_values_[:, best] <= 0.05, [f"GENE{gene}" for gene in best]
plot.marker_genes(model.log2_fold_changes_[:, best], is_marker, names, ax=markers)
markers.set_title("Marker genes (dots: q ≤ 0.05)")
example.finish(figure)

"""Which clusters are separated groups, and which are parts of one cloud?

The digits 0, 3, 6 and 9 are cut into five clusters. The histogram across each close pair shows
whether a gap divides it, and the tree gives every coarser and finer level without a refit.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from sklearn.datasets import load_digits

from rmtlearn import plot
from rmtlearn.cluster import AdaptiveSpectralClustering

example = Example()
X, y = load_digits(return_X_y=True)
X = example.rng.permutation(X[np.isin(y, [0, 3, 6, 9])])[: example.size(800, quick=200)]
example.credits.append("Data: scikit-learn's digits (Alpaydin and Kaynak 1998).")

model = AdaptiveSpectralClustering(5, max_clusters=12, random_state=0).fit(X)
print(model.summary())

figure, (rows, gaps, tree) = plt.subplots(1, 3, figsize=(12, 3.8))
plot.embedding(model.embedding_, model.labels_, ax=rows)
rows.set_title(f"{model.n_clusters_} clusters in {model.n_separated_} separated groups")
weakest = dict(list(model.gap_positions_.items())[:4])
plot.cluster_gaps(weakest, ax=gaps).set_title("The weakest gaps")
plot.cluster_tree(model.tree_, model.leaves_, model.n_clusters_, ax=tree).set_title("The tree")
example.finish(figure)

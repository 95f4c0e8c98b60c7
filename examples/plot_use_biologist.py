"""A biologist with 72 tumors and 7,129 genes

Are there subtypes, and which genes mark them? One fit answers both, with no label used. The
diagnoses are only compared with the clusters afterwards.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from _common import Example

from rmtlearn import plot
from rmtlearn.cluster import AdaptiveSpectralClustering
from rmtlearn.datasets import make_gaussian_mixture

example = Example()
path = example.path(
    "golub_leukemia.npz",
    credit="leukemia samples (Golub and others 1999)",
    stand_in="two Gaussian classes",
)
if path:
    arrays = np.load(path)
    X, diagnosis = arrays["X"], arrays["classes"][arrays["y"]]
else:
    means = np.outer([0, 2], np.arange(7129) < 100)
    X, diagnosis = make_gaussian_mixture([47, 25], means, random_state=0)

model = AdaptiveSpectralClustering(random_state=0).fit(X)
print(model.summary())
print(pd.crosstab(model.labels_, diagnosis, rownames=["cluster"], colnames=["diagnosis"]))

figure, (rows, genes) = plt.subplots(1, 2, figsize=(10, 4.2))
plot.embedding(model.embedding_, model.labels_, ax=rows).set_title(f"{model.n_clusters_} clusters")
marked = model.markers_[:, :4].ravel()
plot.cluster_markers(model.feature_effects_[:, marked], [f"gene {j}" for j in marked], ax=genes)
example.finish(figure)

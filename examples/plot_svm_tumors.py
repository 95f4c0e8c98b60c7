"""Classify tumors from their genes, and know the error without a validation set.

A third of the rows is held back here only to check the forecast: one `fit` on the rest chooses the
kernel and says what error to expect. The machine is the least-squares SVM of Couillet (2016).
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from sklearn.model_selection import train_test_split

from rmtlearn import plot
from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.svm import LSSVMClassifier

example = Example()
path = example.path(
    "singh_prostate.npz",
    credit="prostate tissue (Singh et al. 2002)",
    stand_in="two Gaussian classes in 2,000 dimensions",
)
if path:
    arrays = np.load(path)
    X, y = arrays["X"], arrays["classes"][arrays["y"]]
else:
    X, codes = make_gaussian_mixture([50, 52], 4.5 * np.eye(2, 2000), random_state=0)
    y = np.array(["normal", "tumor"])[codes]
X, X_new, y, y_new = train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=0)

model = LSSVMClassifier(random_state=0).fit(X, y)
print(model.summary())

figure, axes = plt.subplots(1, 3, figsize=(12, 3.8))
plot.predicted_error(model, ax=axes[0])
axes[0].plot(0, 1 - model.score(X_new, y_new), "D", color="C1", label="on the rows held back")
axes[0].legend(loc="lower center", bbox_to_anchor=(0.5, 1))
plot.confusion(model, ax=axes[1])
plot.score_histograms(model, ax=axes[2])
example.finish(figure)

"""An engineer has 2,000 embeddings and 20 labels

One `fit` labels the other 1,980 rows, says what error to expect, and shows which rows to label
next: those of which it is least sure. The true classes serve only to check it. Why plain label
propagation fails on such data is explained by Couillet (2016).
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from sklearn.linear_model import LogisticRegression

from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.semi_supervised import SemiSupervisedClassifier

example = Example()
path = example.path(
    "news_basehock.npz",
    credit="posts on baseball and hockey, embedded by their word counts (20 Newsgroups, Lang 1995)",
    stand_in="four Gaussian classes in 384 dimensions",
)
if path:
    arrays = np.load(path)
    X, truth = arrays["X"], arrays["y"].astype(int)
else:
    n_each = example.size(500, quick=60)
    X, truth = make_gaussian_mixture([n_each] * 4, 3.2 * np.eye(4, 384), random_state=0)
y = np.full(len(X), -1)
for group in np.unique(truth):
    members = np.flatnonzero(truth == group)
    y[example.rng.choice(members, 20 // (truth.max() + 1), replace=False)] = group

model = SemiSupervisedClassifier(random_state=0).fit(X, y)
confidence = model.label_distributions_.max(axis=1)
print(model.summary(), "\n\nLabel these rows next:", np.argsort(confidence)[:10])

unlabeled = y == -1
wrong = (model.transduction_ != truth)[unlabeled]
alone = LogisticRegression(max_iter=500).fit(X[~unlabeled], y[~unlabeled])
errors = [1 - alone.score(X[unlabeled], truth[unlabeled]), wrong.mean(), model.predicted_error_]
reach = np.abs(np.subtract(model.predicted_error_interval_, errors[2]))[:, None]

figure, (bars, curve) = plt.subplots(1, 2, figsize=(11, 4))
names = [
    "logistic regression,\n20 labels alone",
    "with the\nunlabeled rows",
    "as it predicted\n(95% interval)",
]
bars.bar(names, 100 * np.array(errors), color=["0.7", "C0", "lightsteelblue"])
bars.errorbar(2, 100 * errors[2], 100 * reach, color="k", capsize=4)
bars.set(ylabel="rows wrong (%)", title=f"The error on {unlabeled.sum():,} unlabeled rows")
kept = np.arange(1, len(wrong) + 1)
mistakes = np.cumsum(wrong[np.argsort(-confidence[unlabeled])])
curve.plot(100 * kept / len(wrong), 100 * mistakes / kept)
curve.set(xlabel="rows kept, surest first (%)", ylabel="rows wrong (%)")
curve.set_title("The mistakes are among the doubtful rows")
example.finish(figure)

"""The share of each class among all rows: as given, or as uneven labels suggest."""

from typing import Any

import numpy as np
from scipy import special

from rmtlearn._core.linalg.partitions import one_hot
from rmtlearn._core.typing import Array
from rmtlearn.semi_supervised._blend import Folds

# Labels are uneven if classes of equal size would give such counts this seldom.
_SIGNIFICANCE = 0.01
# Twice the log odds, before the unlabeled rows are heard, that such labels are a random sample.
_PRIOR_EVIDENCE = 4


def given_shares(class_prior: Any, totals: Array) -> Array:
    """Check the user's `class_prior`. `totals` is the weight of each class's labels."""
    from_labels = isinstance(class_prior, str) and class_prior == "labeled"
    shares = totals if from_labels else np.asarray(class_prior)
    is_numeric = shares.dtype.kind in "iuf" and shares.shape == totals.shape
    if not is_numeric or not np.all((shares > 0) & np.isfinite(shares)):
        raise ValueError(
            f'class_prior must be "labeled", or a positive share for each of the '
            f"{len(totals)} classes; got {class_prior!r}."
        )
    return shares / shares.sum()


def inferred_shares(totals: Array, folds: Folds, supervised: Array) -> Array | None:
    """The labels' shares if they are uneven, unless the unlabeled rows show even classes.

    The mean score of all rows is the mix of the classes' mean scores, which the hidden labels give
    (adjusted classify-and-count). The two sets of shares are compared by how well they match it.
    """
    k, shares = len(totals), totals / totals.sum()
    if special.chdtrc(k - 1, totals.sum() * k * np.square(shares - 1 / k).sum()) > _SIGNIFICANCE:
        return None
    hidden = (supervised - supervised.mean(axis=2, keepdims=True))[folds.sets, :, folds.rows]
    members = one_hot(folds.codes, k)
    counts = members.sum(axis=0)
    if not counts.all() or len(hidden) == k:
        return shares
    means = members.T @ hidden / counts[:, None]
    variance = np.square(hidden - means[folds.codes]).sum() / (len(hidden) - k) / (k - 1)

    def deviance(mix: Array) -> float:
        spread = (variance or 1) * np.sum(mix**2 / counts)
        return np.square(mix @ means).sum() / spread + (k - 1) * np.log(spread)

    return shares if deviance(shares) < deviance(np.full(k, 1 / k)) + _PRIOR_EVIDENCE else None

"""Labels in which −1 marks a row that has none."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from rmtlearn._core.typing import Array


@dataclass(frozen=True)
class PartialLabels:
    """The sorted classes, the labelled rows, and the place in `classes` of each one's label."""

    n_samples: int
    classes: Array
    rows: Array
    codes: Array

    @classmethod
    def of(cls, y: ArrayLike | None, n_samples: int) -> "PartialLabels":
        if y is None:
            raise ValueError("Classifying requires y to be passed, but the target y is None.")
        labels = column_or_1d(y, warn=True)
        if len(labels) != n_samples:
            raise ValueError(f"X has {n_samples} rows, but y has {len(labels)} labels.")
        if not all(label is not None and (label == label) is True for label in labels.tolist()):
            raise ValueError("y contains NaN or None; mark each unlabelled row with -1.")
        # A list of text and −1 reaches NumPy as text alone.
        rows = np.flatnonzero(labels != ("-1" if labels.dtype.kind == "U" else -1))
        if not rows.size:
            raise ValueError("No row is labelled: every entry of y is -1. Label each class.")
        check_classification_targets(np.array(labels[rows].tolist()))
        classes, codes = np.unique(labels[rows], return_inverse=True)
        if len(classes) < 2:
            raise ValueError(
                f"The labelled rows are all of one class, {classes.tolist()[0]!r}; at least two "
                "are needed. The label -1 is not a class: it marks an unlabelled row."
            )
        return cls(n_samples, classes, rows, codes)

    @property
    def counts(self) -> Array:
        return np.bincount(self.codes)

    @property
    def one_hot(self) -> Array:
        """(n_classes, n_samples), with a column of zeros for an unlabelled row."""
        one_hot = np.zeros((len(self.classes), self.n_samples), np.float32)
        one_hot[self.codes, self.rows] = 1
        return one_hot


def balanced_sources(one_hot: Array) -> Array:
    """Give each class the same total weight, and each row a sum of 0 over the classes."""
    sources = one_hot / one_hot.sum(axis=-1, keepdims=True)
    return sources - sources.mean(axis=-2, keepdims=True)

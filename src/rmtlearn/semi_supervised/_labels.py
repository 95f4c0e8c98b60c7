"""Labels in which −1 marks a row that has none."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from rmtlearn._core.typing import Array


@dataclass(frozen=True)
class PartialLabels:
    """The sorted classes, the labeled rows, and the place in `classes` of each one's label."""

    n_samples: int
    classes: Array
    rows: Array
    codes: Array

    @classmethod
    def of(
        cls, y: ArrayLike | None, n_samples: int, trusted: Array | bool = True
    ) -> "PartialLabels":
        """Read the user's labels. A row that is not `trusted` counts as unlabeled."""
        if y is None:
            raise ValueError("Classifying requires y to be passed, but the target y is None.")
        labels = column_or_1d(y, warn=True)
        if len(labels) != n_samples:
            raise ValueError(f"X has {n_samples} rows, but y has {len(labels)} labels.")
        if labels.dtype.kind in "fO" and not all(map(_is_present, labels.tolist())):
            raise ValueError(
                "Input y contains NaN, infinity or None; mark each unlabeled row with -1."
            )
        # A list of text and −1 reaches NumPy as text alone.
        rows = np.flatnonzero(trusted & (labels != ("-1" if labels.dtype.kind == "U" else -1)))
        if not rows.size:
            raise ValueError("No row is labeled: every entry of y is -1. Label each class.")
        classes, codes = _encoded(labels[rows])
        if len(classes) < 2:
            raise ValueError(
                f"The labeled rows are all of one class, {classes.tolist()[0]!r}; at least two "
                "are needed. The label -1 is not a class: it marks an unlabeled row."
            )
        return cls(n_samples, classes, rows, codes)

    @property
    def counts(self) -> Array:
        return np.bincount(self.codes)

    @property
    def one_hot(self) -> Array:
        """(n_classes, n_samples), with a column of zeros for an unlabeled row."""
        one_hot = np.zeros((len(self.classes), self.n_samples), np.float32)
        one_hot[self.codes, self.rows] = 1
        return one_hot


def balanced_sources(one_hot: Array) -> Array:
    """Give each class the same total weight, and each row a sum of 0 over the classes."""
    sources = one_hot / one_hot.sum(axis=-1, keepdims=True)
    return sources - sources.mean(axis=-2, keepdims=True)


def _is_present(label: Any) -> bool:
    return isinstance(label, str) or str(label) not in ("None", "nan", "<NA>", "inf", "-inf")


def _encoded(labels: Array) -> tuple[Array, Array]:
    """Whole numbers and text skip scikit-learn's check, which warns at one label a class."""
    kinds = {isinstance(label, str) for label in labels.tolist()}
    if len(kinds) > 1:
        raise ValueError("y mixes text with other labels than -1; convert them to one type.")
    if kinds == {False} and labels.dtype.kind not in "iub":
        check_classification_targets(np.array(labels.tolist()))
    return np.unique(labels, return_inverse=True)

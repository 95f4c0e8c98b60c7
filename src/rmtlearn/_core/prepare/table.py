"""The way from a user's table to a supervised fit, and from new rows to its predictor."""

import operator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from rmtlearn._core.data.blocks import is_lazy, map_rows, reduce_rows, sample_rows
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.data.frames import Category, as_frame, by_name, coded, find_categories
from rmtlearn._core.data.validation import check_matrix
from rmtlearn._core.prepare.encode import Encode, has_gaps
from rmtlearn._core.sizes import ENOUGH_ROWS, TESTED_ROWS
from rmtlearn._core.typing import Array, Matrix


@dataclass(frozen=True)
class Encoded:
    """The data to fit, the map that made it, and some of its `rows`, which are in memory."""

    data: FitData
    encode: Encode
    rows: Array
    raw_sample: Matrix

    @classmethod
    def of(cls, raw: FitData, categories: tuple[Category, ...]) -> "Encoded":
        """Complete numeric data is not copied, and a Dask array stays lazy."""
        X, size = raw.X, ENOUGH_ROWS if is_lazy(raw.X) else TESTED_ROWS
        rows = sample_rows(len(raw), size, np.random.default_rng(0))
        sample = raw.take(rows).X
        encode = Encode.of(sample, categories)
        if not len(encode.sources):
            raise ValueError("No column is left to learn from: every text in X is different.")
        if sparse.issparse(X):
            X = encode(X)
        elif is_lazy(X) or encode.adds_columns or reduce_rows(has_gaps, operator.or_, X):
            X = map_rows(encode, X, width=len(encode.sources))
        data = replace(raw, X=X, least_spreads=encode.least_spreads, sources=encode.sources)
        return cls(data, encode, rows, sample)

    @property
    def in_memory(self) -> FitData:
        """All the data, or the sample of a Dask array."""
        if not is_lazy(self.data.X):
            return self.data
        return replace(self.data.labels_of(self.rows), X=self.encode(self.raw_sample))


def read_training_rows(
    estimator: BaseEstimator, X: Matrix, **options: Any
) -> tuple[Matrix, tuple[Category, ...]]:
    """Return X as a matrix with NaN for empty cells and codes for categories, and those."""
    frame = as_frame(X)
    categories = () if frame is None else find_categories(frame)
    X = X if frame is None else coded(frame, categories)
    return check_matrix(
        estimator, X, fitting=True, sparse=True, finite=False, **options
    ), categories


def read_new_rows(
    estimator: BaseEstimator, X: Matrix, categories: tuple[Category, ...]
) -> tuple[Matrix, Array]:
    """Return X in the form of the training rows, and the places of the columns that it lacks."""
    absent, names = np.empty(0, int), getattr(estimator, "feature_names_in_", None)
    if _is_plain(X) and names is None and X.shape[1] == estimator.n_features_in_:
        return X, absent  # the full check would take longer than a linear model's prediction
    if (frame := as_frame(X)) is not None:
        frame, absent = by_name(frame, estimator)
        X = coded(frame, categories)
    elif any(one.levels for one in categories):
        raise ValueError("The model was fitted on a frame with categories, so X must be a frame.")
    return check_matrix(estimator, X, fitting=False, sparse=True, lazy=True, finite=False), absent


def _is_plain(X: Matrix) -> bool:
    return type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind == "f" and len(X) > 0

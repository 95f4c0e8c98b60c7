"""Checks of what users pass in, with errors that name the cause."""

from collections.abc import Collection, Sized
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from rmtlearn._core.data.blocks import dense, is_lazy, with_known_shape
from rmtlearn._core.data.frames import as_frame, by_name, column_numbers
from rmtlearn._core.reporting.summary import list_of
from rmtlearn._core.typing import Array, Matrix, Seed


def check_matrix(
    estimator: BaseEstimator,
    X: Matrix,
    *,
    fitting: bool,
    min_rows: int = 1,
    sparse: bool = False,
    lazy: bool = False,
    finite: bool | Literal["allow-nan"] = True,
) -> Matrix:
    """Return X as a numeric matrix, and record its feature names or put its columns in their order.

    The type of the cells is kept, so nothing is copied and a memory map stays on disk. Sparse
    input becomes CSR without repeated entries. With `lazy`, a Dask array stays one, and is checked
    as its chunks are read. Without `finite`, NaN and infinity are left to the caller.
    """
    if fitting:
        estimator._column_numbers = column_numbers(X)
    else:
        check_is_fitted(estimator)
        X = _in_fitted_order(estimator, X)
    if is_lazy(X):
        if not lazy:
            raise TypeError(
                f"{type(estimator).__name__} needs all rows in memory; call X.compute() first."
            )
        X = _checked_lazily(X, min_rows, fitting, bool(finite))
        return validate_data(estimator, X, reset=fitting, skip_check_array=True)
    _refuse_non_matrix(estimator, X)
    X = validate_data(
        estimator,
        X,
        reset=fitting,
        accept_sparse="csr" if sparse else False,
        ensure_min_samples=min_rows,
        ensure_all_finite=finite,
    )
    if issparse(X) and not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Refuse a setting that is not one of `choices`."""
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def pick_choice(name: str, value: Any, choices: Collection[Any]) -> Any:
    """Return the one of `choices` that a setting names, with hyphens or with underscores."""
    if isinstance(value, str):
        spellings = {str(choice).replace("_", "-"): choice for choice in choices}
        if isinstance(found := spellings.get(value.replace("_", "-")), str):
            return found
    check_choice(name, value, choices)
    return value


def check_count(name: str, value: Any, *, minimum: int = 1, auto: bool = False) -> None:
    """Refuse a setting that is not a whole number of at least `minimum`, or "auto" if allowed."""
    valid = isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= minimum
    _require(valid, name, value, f"a whole number of at least {minimum}", auto)


def check_positive(name: str, value: Any, *, auto: bool = False) -> None:
    """Refuse a setting that is not a finite number above 0, or "auto" if allowed."""
    valid = isinstance(value, Real) and 0 < float(value) < np.inf
    _require(valid, name, value, "a positive number", auto)


def check_non_negative(name: str, value: Any) -> None:
    """Refuse a setting that is not a finite number of at least 0."""
    valid = isinstance(value, Real) and 0 <= float(value) < np.inf
    _require(valid, name, value, "a number of at least 0", auto=False)


def check_fraction(name: str, value: Any) -> None:
    """Refuse a setting that is not strictly between 0 and 1."""
    valid = isinstance(value, Real) and 0 < float(value) < 1
    _require(valid, name, value, "a number between 0 and 1", auto=False)


def check_unit_interval(name: str, value: Any, *, auto: bool = False) -> None:
    """Refuse a setting that is not from 0 to 1, ends included, or "auto" if allowed."""
    valid = isinstance(value, Real) and 0 <= float(value) <= 1
    _require(valid, name, value, "a number from 0 to 1", auto)


def as_generator(random_state: Seed) -> np.random.Generator:
    """Turn anything that scikit-learn or NumPy takes as a seed into a generator."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31 - 1))
    return np.random.default_rng(random_state)


def feature_names(estimator: BaseEstimator) -> Array:
    """The names of the columns seen in `fit`, or else x and each one's number."""
    if hasattr(estimator, "feature_names_in_"):
        return estimator.feature_names_in_
    numbers = getattr(estimator, "_column_numbers", None)
    labels = range(estimator.n_features_in_) if numbers is None else numbers
    return np.array([f"x{label}" for label in labels], dtype=object)


def _require(valid: bool, name: str, value: Any, expected: str, auto: bool) -> None:
    if not valid and not (auto and isinstance(value, str) and value == "auto"):
        otherwise = ' or "auto"' if auto else ""
        raise ValueError(f"{name} must be {expected}{otherwise}; got {value!r}.")


def _in_fitted_order(estimator: BaseEstimator, X: Matrix) -> Matrix:
    if (frame := as_frame(X)) is None:
        return X
    frame, absent = by_name(frame, estimator)
    if len(absent):
        raise ValueError(
            f"X lacks {list_of(frame.columns[absent])}, of the feature names seen in the fit."
        )
    return frame


def _refuse_non_matrix(estimator: BaseEstimator, X: Matrix) -> None:
    if hasattr(X, "obs_names"):
        raise TypeError(
            f"{type(estimator).__name__} takes a matrix, not an AnnData: pass adata.X, "
            'adata.to_df() or adata.obsm["X_pca"]. For raw counts, call pca(adata) or '
            "cluster(adata) of rmtlearn.integrations.anndata."
        )
    refuse_ragged(X)


def refuse_ragged(rows: Any, name: str = "X") -> None:
    """Refuse sequences of unequal length, in a list or in a column of objects."""
    is_column = getattr(rows, "ndim", 0) == 1 and rows.dtype == object
    if not (is_column or isinstance(rows, list | tuple)):
        return
    lengths = [len(row) if isinstance(row, Sized) and not np.isscalar(row) else 1 for row in rows]
    if odd := [row for row, length in enumerate(lengths) if length != lengths[0]]:
        raise ValueError(
            f"The rows of {name} have unequal lengths: row 0 has {lengths[0]:,} values, and row "
            f"{odd[0]} has {lengths[odd[0]]:,}. Cut or pad them to one length."
        )


def _checked_lazily(X: Matrix, min_rows: int, fitting: bool, finite: bool) -> Matrix:
    if X.ndim != 2 or X.dtype.kind not in "biuf":
        raise ValueError(f"X must be a matrix of real numbers; got {X.ndim} axes of {X.dtype}.")
    if fitting or np.isnan(X.shape[1]):  # a lazy result need not know how many rows it has
        X = with_known_shape(X)
    if X.shape[0] < min_rows:
        raise ValueError(f"X has {X.shape[0]} sample(s); at least {min_rows} are needed.")
    return X.map_blocks(_checked_chunk, finite, meta=np.empty((0, 0), X.dtype))


def _checked_chunk(chunk: Matrix, finite: bool) -> Array:
    chunk = dense(chunk, chunk.dtype)
    if finite and not np.isfinite(chunk).all():
        raise ValueError("Input X contains NaN or infinity.")
    return chunk

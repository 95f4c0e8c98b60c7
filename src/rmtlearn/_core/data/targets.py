"""The checks that all supervised fits share: labels, numeric targets, groups and weights."""

from typing import Any

import numpy as np
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from rmtlearn._core.data.blocks import gather, sample_rows
from rmtlearn._core.data.validation import refuse_ragged
from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.reporting.summary import count_of
from rmtlearn._core.typing import Array


def encode_labels(y: Any, n_rows: int) -> tuple[Array, Array]:
    """Return the sorted classes, and each row's class as a number from 0."""
    y = column_or_1d(one_a_row("y", y, n_rows), warn=True)
    _refuse_missing("y", y)
    if y.dtype == object:
        y = _of_one_type(y)
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {classes.tolist()[0]!r}; at least two are needed.")
    return classes, labels


def check_targets(y: Any, n_rows: int) -> Array:
    """Return numeric targets as finite float64, of shape (n,) or (n, k) as given."""
    y = one_a_row("y", y, n_rows)
    return check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")


def encode_groups(groups: Any, n_rows: int) -> Array | None:
    """Number each row's group from 0. None, or groups of one row each, give None."""
    if groups is None:
        return None
    groups = column_or_1d(one_a_row("groups", groups, n_rows))
    _refuse_missing("groups", groups)
    if groups.dtype.kind == "f" and np.any(groups % 1):
        caution(
            "`groups` holds fractions, as weights do. The third argument of `fit` names each row's "
            "group; pass weights as `sample_weight=`."
        )
    names, numbers = np.unique_inverse(groups.astype(str) if groups.dtype == object else groups)
    if len(names) < 2:
        raise ValueError("All rows are in one group; leaving a group out needs at least two.")
    return None if len(names) == n_rows else numbers


def check_weights(sample_weight: Any, n_rows: int) -> Array:
    """Return a weight of at least 0 for each row; None gives each 1."""
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, 1.0 if sample_weight is None else sample_weight)
    weights = one_a_row("sample_weight", sample_weight, n_rows).astype(float)
    if weights.ndim != 1 or not np.all((weights >= 0) & (weights < np.inf)):
        raise ValueError("sample_weight must hold one finite number of at least 0 for each row.")
    if not weights.any():
        raise ValueError("sample_weight must contain at least one non-zero number.")
    return weights


def sample_groups(
    n_rows: int, groups: Array | None, size: int, rng: np.random.Generator
) -> tuple[Array, Array | None]:
    """Draw about `size` rows in whole groups (two at least); return them and their groups anew."""
    if groups is None or n_rows <= size:
        return sample_rows(n_rows, size, rng), groups
    order = rng.permutation(groups.max() + 1)
    count = max(int(np.searchsorted(np.bincount(groups)[order].cumsum(), size, side="right")), 2)
    rows = np.flatnonzero(np.isin(groups, order[:count]))
    return rows, np.unique_inverse(groups[rows])[1]


def caution_if_alone(classes: Array, labels: Array, groups: Array | None) -> None:
    """Warn about classes that vanish when one row, or one group, is left out."""
    owners = np.arange(len(labels)) if groups is None else groups
    pairs = np.unique(owners * len(classes) + labels)
    alone = classes[np.bincount(pairs % len(classes), minlength=len(classes)) == 1]
    if len(alone):
        unit = "row" if groups is None else "group"
        which = f"Class {alone.tolist()[0]!r}"
        if len(alone) > 1:
            which += f", like {count_of(len(alone) - 1, 'other')},"
        caution(
            f"{which} has only one {unit}, which counts as misclassified when left out. The "
            f"predicted error may be too high; add a second {unit} of each class."
        )


def one_a_row(name: str, values: Any, n_rows: int) -> Array:
    """Return `values` as an array in memory, with an entry for each row of X."""
    if values is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if isinstance(values, list | tuple):
        refuse_ragged(values, name)
    values = np.asarray(gather(values))
    if values.ndim == 0 or len(values) != n_rows:
        raise ValueError(f"{name} has shape {values.shape}, but X has {count_of(n_rows, 'row')}.")
    return values


def _refuse_missing(name: str, values: Array) -> None:
    if values.dtype == object:
        missing = [not isinstance(v, str) and str(v) in ("None", "nan", "<NA>") for v in values]
    else:
        missing = list(~np.isfinite(values)) if values.dtype.kind == "f" else []
    if any(missing):
        raise ValueError(
            f"Input {name} contains NaN, infinity or a missing value, first in row "
            f"{np.argmax(missing)}. Drop those rows, or fill them in."
        )


def _of_one_type(labels: Array) -> Array:
    is_text = [isinstance(label, str) for label in labels]
    if any(is_text) and not all(is_text):
        raise ValueError("y mixes text with other values; convert all labels to one type.")
    return labels if any(is_text) else np.array(labels.tolist())

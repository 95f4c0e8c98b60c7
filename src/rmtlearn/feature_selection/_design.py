"""The target, the covariates and the groups, as the columns of a linear model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.utils import column_or_1d

from rmtlearn._core.data.frames import as_frame
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.data.targets import check_targets, encode_groups, encode_labels, one_a_row
from rmtlearn._core.linalg.partitions import one_hot
from rmtlearn._core.reporting.summary import count_of, list_of
from rmtlearn._core.typing import Array

# Whole numbers with more values than this are a measurement, unless they count up as codes do.
_MAX_CODES, _ROWS_PER_CODE = 10, 5
# Groups are far noisier than rows within one, so this share of the target's variation is enough.
_WITHIN_SHARE = 0.2
_ROUNDING = 1e-8


@dataclass(frozen=True)
class Design:
    """`contrasts` are the columns to test, and `nuisance` an orthonormal basis of all others.

    With classes, each contrast sets one of them against the first. `averaging` maps the user's
    rows to those of the design, if some are merged.
    """

    contrasts: Array
    nuisance: Array
    classes: Array | None
    averaging: sparse.csr_array | None
    notes: tuple[str, ...]

    @classmethod
    def of(cls, y: Any, groups: Any, covariates: Any, n_rows: int, target_type: str) -> "Design":
        contrasts, classes = _contrasts(y, n_rows, target_type)
        known = list(_covariate_columns(covariates, n_rows))
        notes = [f"Adjusted for {', '.join(words for words, _ in known)}."] if known else []
        others = np.hstack([np.empty((n_rows, 0)), *(columns for _, columns in known)])
        averaging, blocks = None, np.ones((n_rows, 1))
        if (owners := encode_groups(groups, n_rows)) is not None:
            averaging, blocks, about_groups = _by_groups(contrasts, owners)
            contrasts, others = averaging @ contrasts, averaging @ others
            notes.append(about_groups)
        nuisance = linalg.orth(np.hstack([blocks, others]), _ROUNDING)
        design = cls(contrasts - contrasts.mean(axis=0), nuisance, classes, averaging, tuple(notes))
        design._check()
        return design

    @property
    def basis(self) -> Array:
        """An orthonormal basis of the whole design, which ends with what the target adds."""
        return np.linalg.qr(np.hstack([self.nuisance, self.contrasts]))[0]

    @property
    def dof(self) -> int:
        """The degrees of freedom of the residuals of a feature with no empty cell."""
        return len(self.contrasts) - self.nuisance.shape[1] - self.contrasts.shape[1]

    def with_nuisance(self, columns: Array) -> "Design":
        return replace(self, nuisance=np.linalg.qr(np.hstack([self.nuisance, columns]))[0])

    def averaged(self, X: Array) -> Array:
        """The rows of the design: each the mean of its cells that are not empty."""
        if self.averaging is None:
            return X
        with np.errstate(invalid="ignore"):
            return (self.averaging @ np.nan_to_num(X)) / (self.averaging @ ~np.isnan(X))

    def _check(self) -> None:
        n_rows = len(self.contrasts)
        if self.dof < 1:
            unit = "row" if self.averaging is None else "independent row"
            raise ValueError(
                f"{count_of(n_rows, unit)} cannot show how much a feature varies by chance once "
                f"{n_rows - self.dof:,} terms are fitted. Use more rows, or fewer classes or "
                "covariates."
            )
        directions = linalg.orth(self.contrasts, _ROUNDING)
        free = directions - self.nuisance @ (self.nuisance.T @ directions)
        if np.sum(linalg.svdvals(free) ** 2 > _ROUNDING) < self.contrasts.shape[1]:
            raise ValueError(
                "The covariates or the groups determine the target, or a difference between its "
                "classes, so its effect cannot be told from theirs. Leave out the one that "
                "follows the target, or compare fewer classes."
            )


def are_codes(numbers: Array) -> bool:
    """Whether finite numbers name categories, as those of a batch do, and do not measure."""
    levels = np.unique(numbers)
    if len(levels) <= 2 or np.any(levels % 1):
        return len(levels) <= 2
    counts_up = levels[0] in (0, 1) and np.ptp(levels) == len(levels) - 1
    is_short = len(levels) <= min(_MAX_CODES, len(numbers) / 2)
    return bool(is_short or (counts_up and len(levels) <= len(numbers) / _ROWS_PER_CODE))


def _contrasts(y: Any, n_rows: int, target_type: str) -> tuple[Array, Array | None]:
    is_categorical = str(getattr(y, "dtype", "")).lower().startswith(("categor", "enum"))
    y = column_or_1d(one_a_row("y", y, n_rows), warn=True)
    is_text = any(isinstance(value, str) for value in y)
    if target_type == "numeric" or not (is_text or is_categorical):
        values = check_targets(y, n_rows)
        if target_type == "numeric" or (target_type == "auto" and not are_codes(values)):
            if not np.ptp(values):
                raise ValueError("y has only one value, so no feature can vary with it.")
            return values[:, None], None
        if np.any(values % 1):  # doses, which scikit-learn does not take for labels
            classes, labels = np.unique(values, return_inverse=True)
            return one_hot(encode_labels(labels, n_rows)[1], len(classes))[:, 1:], classes
    classes, labels = encode_labels(y, n_rows)
    return one_hot(labels, len(classes))[:, 1:], classes


def _covariate_columns(covariates: Any, n_rows: int) -> Iterator[tuple[str, Array]]:
    """How each covariate is taken, in words, and its columns. An empty cell is its own level."""
    if covariates is None:
        return
    import pandas as pd

    if (frame := as_frame(covariates)) is None:
        frame = pd.DataFrame(covariates)
    if len(frame) != n_rows:
        raise ValueError(f"covariates has {count_of(len(frame), 'row')}, but X has {n_rows:,}.")
    for name, cells in frame.infer_objects().items():
        called = list_of([name]) if isinstance(name, str) else f"covariate {name}"
        empty = cells.isna().to_numpy()
        if cells.dtype.kind in "iuf":
            values = cells.to_numpy(float, na_value=np.nan)
            if np.isinf(values).any():
                raise ValueError(f"The covariates contain infinity, in {called}.")
            if not are_codes(values[~empty]):
                scores = (values - np.nanmean(values)) / np.nanstd(values)
                yield f"{called} (as a number)", np.column_stack([np.nan_to_num(scores), empty])
                continue
        codes, levels = pd.factorize(cells)
        if 2 * len(levels) > n_rows:
            raise ValueError(
                f"The covariates have {len(levels):,} different values in {called}, too many for "
                f"{n_rows:,} rows. If it is a measurement, make all of its cells numbers."
            )
        yield f"{called} ({count_of(len(levels), 'level')})", one_hot(codes, len(levels))


def _by_groups(contrasts: Array, owners: Array) -> tuple[sparse.csr_array, Array, str]:
    """Return the averaging of rows, a column for each block of the result, and a note.

    Rows of one group and one value of the target are repeats of one measurement. If the target
    varies within groups, they are blocks, and otherwise each group is one row.
    """
    n_groups = owners.max() + 1
    by_group, directions = _averaging(owners), linalg.orth(contrasts - contrasts.mean(axis=0))
    within = linalg.svdvals(directions - (by_group @ directions)[owners]) ** 2
    if within.min() < _WITHIN_SHARE:
        note = f"The rows of each group were averaged, which leaves {n_groups:,} to compare."
        return by_group, np.ones((n_groups, 1)), note
    keys, cells = np.unique(np.column_stack([owners, contrasts]), axis=0, return_inverse=True)
    require_memory(32 * len(keys) * n_groups, f"Pairing the rows of {n_groups:,} groups")
    blocks = one_hot(keys[:, 0], n_groups)
    note = f"Rows were compared within each of the {n_groups:,} groups, as in a paired test."
    if len(keys) < len(owners):
        note += " Those of one group and one value of the target were averaged first."
    if n_alone := np.sum(blocks.sum(axis=0) == 1):
        note += f" {count_of(n_alone, 'group')} with one value of the target could not be used."
    return _averaging(cells.ravel()), blocks, note


def _averaging(cells: Array) -> sparse.csr_array:
    return sparse.csr_array((1 / np.bincount(cells)[cells], (cells, np.arange(len(cells)))))

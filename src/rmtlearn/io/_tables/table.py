"""A data matrix with what its file said about the rows and columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from rmtlearn._core.typing import Array, Matrix


@dataclass(frozen=True)
class Table:
    """What `read_table` returns.

    Attributes
    ----------
    X : array, sparse array, Dask array or DataFrame of shape (n_samples, n_features)
        The features. It is a DataFrame only if some are text.
    feature_names : array of str
        The name of each column of X.
    ids : array of str
        Each row's id as the file spelled it, or its number from 1.
    id_name : str
        The name of the id column.
    target : array or None
        The target column or the labels: text, in which None marks an empty cell, or with
        `numeric_target`, floats and NaN.
    groups : array of str or None
        The group of each row.
    dates : DatetimeIndex or None
        The date of each row, in file order, if the table has a column of dates.
    notes : tuple of str
        How the file was read.
    n_unnamed_columns : int
        The width of a file with no header, whose `feature_names` are column numbers; otherwise 0.
    annotations : mapping of str to array
        What else is known of each row: the text columns that were left out, the other columns of
        a sample sheet, an h5ad's `obs`, GEO's characteristics, and the columns in `set_aside`. A
        column of numbers is floats with NaN; any other is text with None.
    text_columns : tuple of str
        The columns that `categories` makes features, whether or not it was given.
    absent_columns : tuple of str
        With `allow_absent`, the features that the file lacks.
    cautions : tuple of str
        Signs that the file may not be what it was taken for. Each was also a `TrustWarning`.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.io import Table
    >>> Table(np.eye(2), feature_names=np.array(["a", "b"]), ids=np.array(["1", "2"])).X.shape
    (2, 2)
    """

    X: Matrix
    feature_names: Array
    ids: Array
    id_name: str = "id"
    target: Array | None = None
    groups: Array | None = None
    dates: pd.DatetimeIndex | None = None
    notes: tuple[str, ...] = ()
    n_unnamed_columns: int = 0
    annotations: Mapping[str, Array] = field(default_factory=dict)
    text_columns: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    absent_columns: tuple[str, ...] = ()

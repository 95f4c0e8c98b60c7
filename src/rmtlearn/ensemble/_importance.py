"""Which columns matter: how much worse left-out rows are predicted once a column is shuffled."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rmtlearn._core.assess.calibration import group_sums
from rmtlearn._core.data.blocks import sample_rows
from rmtlearn._core.typing import Array
from rmtlearn.ensemble._member import Probe
from rmtlearn.ensemble._stage import Stage

# A fold shuffles only the columns that its model uses most, on at most so many rows.
_N_SHUFFLED, _MAX_ROWS = 30, 500


@dataclass(frozen=True)
class Importances:
    """For each of the user's columns, the rise in squared error, over the targets' variance."""

    rises: Array
    standard_errors: Array


def shuffled_columns(stage: Stage, probes: Iterable[Probe], n_features: int) -> Importances:
    """The levels of a category, and a column's indicator of gaps, are shuffled with it."""
    table, columns = stage.table, stage.table_columns
    sources = columns if table.sources is None else table.sources[columns]
    rises: dict[int, Array] = {}
    judged = np.zeros(len(table))
    for probe in probes:
        held = np.flatnonzero(probe.held)
        held = held[sample_rows(len(held), _MAX_ROWS, stage.rng)]
        X, targets, judged[held] = table.X[held], table.targets[held], table.row_weights[held]
        before = np.square(probe.model(X) - targets).sum(axis=1)
        use = np.bincount(sources, probe.relevance)
        for source in np.argsort(-use)[: min(_N_SHUFFLED, np.count_nonzero(use))]:
            columns = np.flatnonzero(sources == source)
            cells = X[:, columns]
            X[:, columns] = table.X[np.ix_(stage.rng.choice(len(table), len(held)), columns)]
            after = np.square(probe.model(X) - targets).sum(axis=1)
            rises.setdefault(source, np.zeros(len(table)))[held] = after - before
            X[:, columns] = cells
    means, errors = np.zeros((2, n_features))
    if rises:
        shares, by_row = judged / judged.sum(), np.column_stack(list(rises.values()))
        by_row /= shares @ np.square(table.targets - shares @ table.targets).sum(axis=1) or 1
        means[list(rises)] = shares @ by_row
        parts = shares[:, None] * (by_row - shares @ by_row)
        errors[list(rises)] = np.sqrt(np.abs(np.sum(parts * group_sums(parts, table.groups), 0)))
    return Importances(np.maximum(means, 0), errors)

"""Checks of the series, and of the inputs that are known in advance."""

import numpy as np
from sklearn.utils.validation import check_array

from rmtlearn._core.data.validation import refuse_ragged
from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.reporting.summary import count_of, format_value
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.neural_network._echo_state.predictor import ForecastPredictor

# An input this many standard deviations from its mean in the fit is an extrapolation.
_FAR = 5


def as_columns(X: Matrix) -> tuple[Matrix, bool]:
    """Turn a single series into a column, and say whether it was one. Dates must rise."""
    index = getattr(X, "index", None)
    if hasattr(index, "year") and not getattr(index, "is_monotonic_increasing", True):
        raise ValueError("The dates are not in order, oldest first. Use sort_index().")
    refuse_ragged(X)
    X = X if hasattr(X, "ndim") else np.asarray(X)
    return (np.asarray(X).reshape(-1, 1), True) if X.ndim <= 1 else (X, False)


def names_of(exogenous: Matrix) -> Array | None:
    """The names of a frame's columns, if they are distinct texts."""
    names = list(getattr(exogenous, "columns", [0]))
    named = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
    return np.array(names, dtype=object) if named else None


def known_names(predictor: ForecastPredictor) -> Array:
    """The names of the known inputs, or their column numbers."""
    names = predictor.known_names
    return np.arange(predictor.known.shape[1]) if names is None else names


def known_inputs(exogenous: Matrix | None, least: int, most: int) -> Array:
    """From `least` to `most` rows of finite numbers; with no inputs, rows of no columns."""
    if exogenous is None:
        return np.empty((least, 0))
    known = check_array(as_columns(exogenous)[0], dtype=np.float64, input_name="exogenous")
    if not least <= len(known) <= most:
        wanted = count_of(least, "row") + (f" to {most:,}" if most > least else "")
        raise ValueError(f"exogenous needs a row for each step, {wanted}; got {len(known):,}.")
    return known


def later_inputs(
    predictor: ForecastPredictor, exogenous: Matrix | None, least: int, most: int
) -> Array:
    """The known inputs of steps after the fit, with the fit's columns in its order."""
    if predictor.effects is None:
        if exogenous is not None:
            raise ValueError("exogenous was given, but the model was fitted without it.")
        return known_inputs(None, least, most)
    if exogenous is None:
        raise ValueError(
            "The model was fitted with exogenous inputs, so it needs their values for these "
            f"steps: pass exogenous, with {count_of(least, 'row')}."
        )
    names, given = predictor.known_names, names_of(exogenous)
    if names is not None and given is not None:
        if absent := [name for name in names if name not in given]:
            raise ValueError(f"exogenous lacks the column {absent[0]!r}, which the fit used.")
        exogenous = exogenous[list(names)]
    known, width = known_inputs(exogenous, least, most), predictor.known.shape[1]
    if known.shape[1] != width:
        raise ValueError(f"exogenous had {count_of(width, 'column')}; got {known.shape[1]:,}.")
    scale = predictor.effects.scale
    far = np.abs(known - scale.mean) > _FAR * scale.spread
    far &= (known < predictor.known.min(axis=0)) | (known > predictor.known.max(axis=0))
    if far.any():
        row, column = np.argwhere(far)[0]
        caution(
            f"The known input {known_names(predictor).tolist()[column]!r} is "
            f"{format_value(known[row, column])}, far from its values in the fit. Its effect there "
            "is a guess, which the intervals do not allow for. Check its units."
        )
    return known

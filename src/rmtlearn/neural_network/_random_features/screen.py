"""Rank the settings of the hidden layer by their predicted error, without drawing a neuron."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from rmtlearn._core.data.blocks import sample_rows
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.models.activations import ActivationLike, get_activation
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.typing import Array
from rmtlearn.neural_network._random_features.shape import SAMPLE_ROWS, ScaledRows, Shape
from rmtlearn.theory.random_features import learning_curve

# Enough to rank the settings; each then costs an eigendecomposition of about 20 ms.
_SCREENED_ROWS, _FEWEST_SCREENED = 400, 50
# For each activation, from nearly linear to strongly curved.
_SCALES = {
    "linear": (1.0,),
    "relu": (1.0, 4.0),
    "erf": (1.0, 3.0),
    "fourier": (0.25, 0.5, 1.0, 2.0),
}
_OTHER_SCALES = (0.5, 1.0, 2.0, 4.0)
_FIRST_POWER, _OTHER_POWERS = 0.5, (0.0, 1.0)
# Standardizing magnifies columns that rarely vary, so it must cut the error by a clear margin.
_STANDARDIZED_SHARE = 0.95
# The last scale tried is doubled, up to a limit, until it is clearly worse than a smaller one.
_MAX_SCALE, _CLEARLY_WORSE = 32, 1.05


@dataclass(frozen=True)
class Setting:
    """What defines the law of a hidden layer."""

    activation: ActivationLike
    scale: float
    power: float

    def __str__(self) -> str:
        return f"{get_activation(self.activation).name}, scale {self.scale:g}, power {self.power:g}"


@dataclass(frozen=True)
class Sample:
    """Some training rows, as coordinates on their principal axes, with their targets."""

    rows: Array
    truth: FitData
    shape: Shape
    standardized: bool
    screened: Array  # places within `rows`

    @classmethod
    def of(cls, data: FitData, standardize: bool | str, rng: np.random.Generator) -> "Sample":
        progress("Finding the directions in which the rows vary")
        rows = sample_rows(len(data), SAMPLE_ROWS, rng)
        some = data.take(rows)
        weighty = _thinned(some, rng)
        screened = weighty[sample_rows(len(weighty), _SCREENED_ROWS, rng)]
        if standardize == "auto":
            standardize = _standardizing_helps(some.take(screened))
        shape = Shape.of(_scaled(some, bool(standardize)))
        return cls(rows, replace(some, X=None), shape, bool(standardize), screened)

    def kernel(self, setting: Setting, subset: Array | slice = slice(None)) -> Array:
        """The expected kernel of the rows. The neurons' bias adds 1 to every inner product."""
        rows = self.shape.coordinates[subset] * (setting.scale * self.shape.spreads(setting.power))
        return get_activation(setting.activation).gram(rows @ rows.T + 1)


@dataclass(frozen=True)
class Screen:
    """For each setting tried, the predicted squared error of each screened row."""

    row_errors: dict[Setting, Array]

    @property
    def errors(self) -> dict[Setting, float]:
        """The mean squared errors, best first."""
        means = {setting: float(rows.mean()) for setting, rows in self.row_errors.items()}
        return dict(sorted(means.items(), key=lambda item: item[1]))

    @property
    def leaders(self) -> list[Setting]:
        """The best setting by squared error, then the best of the others by absolute error.

        A few rare rows can decide the first on a small sample, and more data would learn them.
        """
        best, *others = self.errors
        return [best, *sorted(others, key=lambda other: np.sqrt(self.row_errors[other]).mean())[:1]]

    def is_promising(self, setting: Setting) -> bool:
        """Whether a setting is about as good as any with its activation."""
        errors = self.errors
        best = next(errors[other] for other in errors if other.activation == setting.activation)
        return errors[setting] < _CLEARLY_WORSE * best


def screen_settings(
    sample: Sample,
    width: int,
    activation: ActivationLike,
    scale: float | str,
    power: float | str,
) -> Screen:
    """Try activations and scales, then other powers for the leaders. "auto" marks what may vary."""
    progress("Ranking the settings by their predicted error")
    truth, screen = sample.truth.labels_of(sample.screened), Screen({})

    def add(setting: Setting) -> None:
        kernel = sample.kernel(setting, sample.screened)
        curve = learning_curve(kernel, truth.targets, widths=width, groups=truth.groups)
        screen.row_errors[setting] = curve.row_errors[0]

    for name, first_scale in _first_round(activation, scale):
        last = Setting(name, first_scale, _FIRST_POWER if power == "auto" else float(power))
        add(last)
    while scale == "auto" and last.scale < _MAX_SCALE and screen.is_promising(last):
        add(last := replace(last, scale=2 * last.scale))
    if power == "auto":
        for leader, other_power in itertools.product(screen.leaders, _OTHER_POWERS):
            add(replace(leader, power=other_power))
    return screen


def _first_round(
    activation: ActivationLike, scale: float | str
) -> list[tuple[ActivationLike, float]]:
    activations = list(_SCALES) if activation == "auto" else [activation]
    if scale != "auto":
        return [(name, float(scale)) for name in activations]
    return [(name, s) for name in activations for s in _SCALES.get(str(name), _OTHER_SCALES)]


def _thinned(data: FitData, rng: np.random.Generator) -> Array:
    """The theory takes no weights, so rows are kept with chances in proportion to theirs."""
    if (weights := data.weights) is None:
        return np.arange(len(data))
    count = max(round(weights.sum() ** 2 / (weights @ weights)), _FEWEST_SCREENED)
    return np.sort(np.argsort(rng.random(len(data)) / weights)[:count])


def _scaled(data: FitData, standardize: bool) -> ScaledRows:
    return ScaledRows.of(data.X, standardize=standardize, least_spreads=data.least_spreads)


def _standardizing_helps(data: FitData) -> bool:
    errors = []
    for standardize in (False, True):
        inner = _scaled(data, standardize).gram()
        kernel = get_activation("relu").gram(inner / (np.diag(inner).mean() or 1) + 1)
        errors.append(learning_curve(kernel, data.targets, widths=np.inf).error[0])
    return errors[1] < _STANDARDIZED_SHARE * errors[0]

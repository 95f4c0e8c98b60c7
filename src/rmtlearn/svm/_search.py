"""Choose a view, a width and a ridge by exact leave-one-out on a sample of the rows."""

from dataclasses import dataclass, field
from fractions import Fraction
from operator import attrgetter

import numpy as np

from rmtlearn._core.assess.permutation import is_overwhelming, permutation_p_value
from rmtlearn._core.assess.supervised import TuningPath
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.linalg.kernels import kernel_distances
from rmtlearn._core.prepare.views import LINEAR_LIMITS, View
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.ridge.path import RidgePath
from rmtlearn._core.typing import Array

# A third of the rows ranks the kernels as all of them would, for a twenty-seventh of the work.
_SAMPLE_SHARE, _MAX_SAMPLE = 1 / 3, 1200
_MIN_ROWS_PER_OUTPUT = 8
# On this few rows a kernel costs little, so every view gets its own width.
_FEW_ROWS = 200
# In units of the centered kernel's mean eigenvalue, descending. Single precision is twice as fast,
# and can resolve the first of the two lists.
_SINGLE_RIDGES, _DOUBLE_RIDGES = 10 ** np.arange(2, -3.6, -0.5), 10 ** np.arange(2, -7.1, -0.5)
_MIN_SINGLE_EIGENVALUE = 0.01
# Of two ridges whose losses differ by less than this, the larger is safer.
_TIE = 1e-3
# gamma = 2^octave / median squared distance. Wide kernels all tend to the linear one, so the walk
# that way takes longer steps.
_OCTAVE_STEPS, _MAX_OCTAVE, _MIN_GAIN = (1, -2), 6, 5e-3
# In few dimensions, a kernel of the median width is too wide to see a wavy target at all.
_NARROW_OCTAVE, _NARROWED_VIEWS = 4, ("rbf", "scaled")
# Embedded rows have distances of order 1; below this, two of them differ only by rounding.
_SAME_ROW = 1e-12


@dataclass(frozen=True)
class Candidate:
    """One kernel along its ridges. A loss is the share of variance left unexplained."""

    name: str
    octave: int
    gamma: float
    path: RidgePath
    alphas: Array
    losses: Array
    choice: int
    predictions: Array

    @property
    def loss(self) -> float:
        return float(self.losses[self.choice])

    @property
    def alpha(self) -> float:
        return float(self.alphas[self.choice])

    @property
    def suits_single_precision(self) -> bool:
        """Whether rounding the kernel to 7 digits would leave its predictions about 4."""
        return self.path.eigenvalues[-1] + self.alpha > _MIN_SINGLE_EIGENVALUE


@dataclass(frozen=True)
class Search:
    """Every kernel tried, and the rows it was tried on."""

    starts: list[Candidate]
    refinements: list[Candidate]
    data: FitData

    @property
    def candidates(self) -> list[Candidate]:
        return list({(c.name, c.octave): c for c in self.starts + self.refinements}.values())

    @property
    def best(self) -> Candidate:
        return min(self.candidates, key=attrgetter("loss"))

    def rivals(self, n_assessed: int) -> list[Array]:
        """Each kernel's left-out predictions. A choice made on a mere sample hardly flatters."""
        return [c.predictions for c in self.candidates] if n_assessed == len(self.data) else []

    def p_value(self, rng: np.random.Generator) -> float:
        """Test with the starting kernels only: the targets led to the others."""
        paths = (candidate.path.unweighted() for candidate in self.starts)
        return permutation_p_value(paths, self.data.targets, rng, self.data.groups)

    def tuning_path(self) -> TuningPath:
        names = [f"{c.name}, gamma × {Fraction(2) ** c.octave}" for c in self.candidates]
        return TuningPath(
            setting=np.repeat(names, [len(c.alphas) for c in self.candidates]),
            alpha=np.concatenate([c.alphas for c in self.candidates]),
            loss=np.concatenate([c.losses for c in self.candidates]),
        )


def search_kernels(
    data: FitData,
    views: dict[str, View],
    gamma: float | None,
    alpha: float | None,
    min_rows: int,
    rng: np.random.Generator,
) -> Search:
    """Search a small sample, then a large one if the signal was too faint to choose by."""
    n, k = data.targets.shape
    small = min(max(int(n * _SAMPLE_SHARE), min_rows, _MIN_ROWS_PER_OUTPUT * k), _MAX_SAMPLE)
    for size in sorted({min(small, n), min(_MAX_SAMPLE, n)}):
        search = _Trial(data.take(data.sample(size, rng)), views, gamma, alpha).run()
        if is_overwhelming(1 - search.best.loss, len(search.data)):
            break
    return search


@dataclass(frozen=True)
class _Trial:
    """The search on one sample. A `gamma` or `alpha` of None is to be chosen."""

    data: FitData
    views: dict[str, View]
    gamma: float | None
    alpha: float | None
    distances: dict[str, Array] = field(default_factory=dict)

    def run(self) -> Search:
        limits = {limit for name, limit in LINEAR_LIMITS.items() if name in self.views}
        firsts = [self._first(name) for name in self.views if name not in limits]
        if self.gamma is not None or self.views[firsts[0].name].kind == "linear":
            return Search(firsts, [], self.data)
        narrow = []
        if not is_overwhelming(1 - min(c.loss for c in firsts), self.data.n_independent):
            narrow = [
                self._evaluate(c.name, c.gamma * 2**_NARROW_OCTAVE, _NARROW_OCTAVE)
                for c in firsts
                if c.name in _NARROWED_VIEWS
            ]
        best = min(firsts + narrow, key=attrgetter("loss"))
        origins = {c.name: c for c in [*(firsts if len(self.data) <= _FEW_ROWS else []), best]}
        walked = [step for origin in origins.values() for step in self._walk(origin)]
        return Search(firsts + narrow, walked + self._linear(firsts, walked + narrow), self.data)

    def _first(self, name: str) -> Candidate:
        progress(f"Trying the {name} kernel on {len(self.data):,} rows")
        view = self.views[name]
        self.distances[name] = kernel_distances(view.kind, view.of_seen(self.data.X))
        gamma = self.gamma / view.gamma_unit if self.gamma else 1 / _typical(self.distances[name])
        return self._evaluate(name, gamma, 0)

    def _walk(self, first: Candidate) -> list[Candidate]:
        """Narrow the kernel while that pays; if it does not, widen it."""
        progress(f"Choosing the width of the {first.name} kernel")
        tried, best = [], first
        for step in _OCTAVE_STEPS:
            while abs(octave := best.octave + step) <= _MAX_OCTAVE:
                tried.append(self._evaluate(first.name, best.gamma * 2**step, octave))
                if tried[-1].loss >= best.loss * (1 - _MIN_GAIN):
                    break
                best = tried[-1]
            if best is not first:
                break
        return tried

    def _linear(self, firsts: list[Candidate], others: list[Candidate]) -> list[Candidate]:
        """If a wide kernel leads, try the linear one, to which a walk would creep too slowly."""
        wide = [c for c in firsts if LINEAR_LIMITS.get(c.name) in self.views]
        if not wide or min(firsts + others, key=attrgetter("loss")).octave >= 0:
            return []
        better = min(wide, key=attrgetter("loss"))
        name = LINEAR_LIMITS[better.name]
        self.distances[name] = self.distances[better.name]
        return [self._evaluate(name, better.gamma, 0)]

    def _evaluate(self, name: str, gamma: float, octave: int) -> Candidate:
        distances = self.distances[name]
        if self.alpha is None and self.data.weights is None and len(distances) > _FEW_ROWS:
            quick = self._along_ridges(name, distances.astype(np.float32), gamma, octave)
            if quick.suits_single_precision and quick.choice < len(quick.alphas) - 1:
                return quick
        return self._along_ridges(name, distances, gamma, octave)

    def _along_ridges(self, name: str, distances: Array, gamma: float, octave: int) -> Candidate:
        # Centering absorbs what these differ by from the kernels, and a wide one keeps its digits.
        is_linear = self.views[name].kind == "linear"
        kernel = distances * (-gamma / 2) if is_linear else np.expm1(-gamma * distances)
        path = RidgePath.of_kernel(kernel, self.data.weights)
        ridges = _SINGLE_RIDGES if distances.dtype == np.float32 else _DOUBLE_RIDGES
        unit = path.trace / len(distances) or 1.0
        alphas = unit * ridges if self.alpha is None else np.array([self.alpha])
        targets, weights = self.data.targets, self.data.row_weights
        centered = targets - np.average(targets, axis=0, weights=weights)
        spread = np.sqrt(weights @ np.vecdot(centered, centered)) or 1.0
        residuals = path.loo_residuals(centered / spread, alphas, self.data.groups)
        losses = np.vecdot(residuals, residuals) @ weights
        choice = int(np.argmax(losses <= losses.min() * (1 + _TIE)))
        predictions = targets - spread * residuals[choice]
        return Candidate(name, octave, gamma, path, alphas, losses, choice, predictions)


def _typical(distances: Array) -> float:
    """The median over pairs of distinct rows."""
    apart = distances[distances > _SAME_ROW]
    return float(np.partition(apart, len(apart) // 2)[len(apart) // 2]) if len(apart) else 1.0

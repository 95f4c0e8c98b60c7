"""Choose a view, a width and a ridge by exact leave-one-out on a sample of the rows."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from operator import attrgetter

import numpy as np
from numpy.typing import DTypeLike
from scipy import special

from rmtlearn._core.assess.permutation import is_overwhelming, permutation_p_value
from rmtlearn._core.assess.supervised import TuningPath
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.linalg.kernels import kernel_distances
from rmtlearn._core.prepare.views import LINEAR_LIMITS, View
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.ridge.scan import FEW_ROWS, Scan, typical_distance
from rmtlearn._core.typing import Array

# A third of the rows ranks the kernels as all of them would, for a twenty-seventh of the work.
_SAMPLE_SHARE, _MAX_SAMPLE = 1 / 3, 1200
_MIN_ROWS_PER_OUTPUT = 8
# gamma = 2^octave / median squared distance. Wide kernels all tend to the linear one, so the walk
# that way takes longer steps.
_OCTAVE_STEPS, _MAX_OCTAVE, _MIN_GAIN = (1, -2), 6, 5e-3
# In few dimensions, a kernel of the median width is too wide to see a wavy target at all.
_NARROW_OCTAVE, _NARROWED_VIEWS = 4, ("rbf", "scaled")
# The few rows of a small class can favor any view by luck, so those that are blind to a difference
# of means start with these log odds against them.
_BLIND_VIEWS, _BLIND_ODDS = ("even", "energy"), 3


@dataclass(frozen=True)
class Candidate(Scan):
    """The scan of one view's kernel, `octave` doublings of gamma from the first."""

    name: str
    octave: int
    gamma: float

    @property
    def label(self) -> str:
        return f"{self.name}, gamma × {Fraction(2) ** self.octave}"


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
        names = [c.label for c in self.candidates]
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
        search = _Trial(
            data.take(data.sample(size, rng)), views, gamma, alpha, data.has_small_class
        ).run()
        if is_overwhelming(1 - search.best.unexplained, len(search.data)):
            break
    return search


@dataclass(frozen=True)
class _Trial:
    """The search on one sample. A `gamma` or `alpha` of None is to be chosen."""

    data: FitData
    views: dict[str, View]
    gamma: float | None
    alpha: float | None
    by_entropy: bool
    distances: dict[str, Array] = field(default_factory=dict)

    def run(self) -> Search:
        limits = {limit for name, limit in LINEAR_LIMITS.items() if name in self.views}
        firsts = [self._first(name) for name in self.views if name not in limits]
        if self.gamma is not None or self.views[firsts[0].name].kind == "linear":
            return Search(firsts, [], self.data)
        narrow, explained = [], 1 - min(c.unexplained for c in firsts)
        if not is_overwhelming(explained, self.data.n_independent):
            narrow = [
                self._evaluate(c.name, c.gamma * 2**_NARROW_OCTAVE, _NARROW_OCTAVE)
                for c in firsts
                if c.name in _NARROWED_VIEWS
            ]
        best = min(firsts + narrow, key=attrgetter("loss"))
        origins = {c.name: c for c in [*(firsts if len(self.data) <= FEW_ROWS else []), best]}
        walked = [step for origin in origins.values() for step in self._walk(origin)]
        if narrow or min(firsts + walked, key=attrgetter("loss")).octave < 0:
            walked += self._linear(firsts)
        return Search(firsts + narrow, walked, self.data)

    def _first(self, name: str) -> Candidate:
        progress(f"Trying the {name} kernel on {len(self.data):,} rows")
        view = self.views[name]
        self.distances[name] = kernel_distances(view.kind, view.of_seen(self.data.X))
        gamma = (
            self.gamma / view.gamma_unit
            if self.gamma
            else 1 / typical_distance(self.distances[name])
        )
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

    def _linear(self, firsts: list[Candidate]) -> list[Candidate]:
        """The limit of wide kernels, which can see a faint signal that a walk would not reach."""
        wide = [c for c in firsts if LINEAR_LIMITS.get(c.name) in self.views]
        if not wide:
            return []
        better = min(wide, key=attrgetter("loss"))
        name = LINEAR_LIMITS[better.name]
        self.distances[name] = self.distances[better.name]
        return [self._evaluate(name, better.gamma, 0)]

    def _evaluate(self, name: str, gamma: float, octave: int) -> Candidate:
        def kernel(dtype: DTypeLike) -> Array:
            # These differ from the kernels by what centering removes, and keep a wide one's digits.
            exponents = -gamma * self.distances[name].astype(dtype, copy=False)
            return exponents / 2 if self.views[name].kind == "linear" else np.expm1(exponents)

        scan = Scan.of(kernel, self.data, self.alpha, by_entropy=self.by_entropy)
        if self.by_entropy and name in _BLIND_VIEWS:
            entropy = len(self.data) * special.entr(self.data.targets.mean(axis=0)).sum()
            scan = replace(scan, losses=scan.losses + _BLIND_ODDS / entropy)
        return Candidate(**vars(scan), name=name, octave=octave, gamma=gamma)

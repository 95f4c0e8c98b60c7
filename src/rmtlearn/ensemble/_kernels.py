"""Members whose kernel was chosen without the targets, so that leave-one-out is exact."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from rmtlearn._core.assess.permutation import is_overwhelming, permutation_p_value
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.linalg.kernels import matern
from rmtlearn._core.linalg.neighbors import squared_distances
from rmtlearn._core.prepare.maps import Chain
from rmtlearn._core.prepare.views import DESCRIPTIONS, View, build_views, suitable_views
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.ridge.path import RidgePath
from rmtlearn._core.ridge.scan import Scan, typical_distance
from rmtlearn._core.ridge.search import Candidate, search_kernels
from rmtlearn._core.ridge.system import RidgeSystem
from rmtlearn._core.sizes import TESTED_ROWS
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.ensemble._member import KernelSetting, Member
from rmtlearn.ensemble._stage import Fit, Stage
from rmtlearn.ensemble._views import WORDS, clipped, table_views

# A Matérn kernel hardly depends on its width. Typical rows are set this far apart, squared.
_MATERN_DISTANCE = 2
# Bunches of rows matter if leaving them out adds this much to the error of a flexible kernel.
_FLATTERY, _FLEXIBLE_RIDGE = 1.2, 0.03
# The blend may choose again among the ridges this many steps from a kernel's own choice.
_NEAR_RIDGES = 3
_LINEAR_VIEWS = {"linear": "rbf", "scaled-linear": "scaled", "root-linear": "root"}
_WORDS = {
    **{name: f"a kernel that compares rows by {text}" for name, text in DESCRIPTIONS.items()},
    **{f"{name}-matern": f"a Matérn kernel on {text}" for name, text in WORDS.items()},
    **{f"{name}-linear": f"a linear model of {text}" for name, text in WORDS.items()},
    "linear": "a linear model of the columns as they are",
    "scaled-linear": "a linear model of the standardized columns",
    "root-linear": "a linear model of the direction of a row's square roots",
}


@dataclass(frozen=True)
class FixedKernels:
    """The members, and the paths of those kernels whose width the targets did not choose.

    `is_clear` says that the signal is strong enough for these rows to choose by.
    """

    stage: Stage
    members: list[Member]
    starts: list[RidgePath]
    is_clear: bool

    @classmethod
    def of(cls, stage: Stage, sample: FitData) -> "FixedKernels":
        """The least-squares SVM's search, then one width of each further kernel.

        The stage is exact. The SVM's views are adapted to `sample`, which may have more rows.
        """
        data = stage.data
        views = build_views(suitable_views(sample.X), sample.X, data.least_spreads)
        search = search_kernels(data, views, None, None, len(data), stage.rng)
        starts = list(search.starts)
        members = [
            _member(stage, view, [found for found in search.candidates if found.name == name])
            for name, view in views.items()
        ]
        for name, view, rows in _further_views(stage, views):
            progress(f"Trying the {name} kernel on {len(data):,} rows")
            found = _scan(data, name, view.kind, rows)
            members.append(_member(stage, view, [found]))
            starts.append(found)
        explained = 1 - min(found.unexplained for found in starts + search.refinements)
        is_clear = is_overwhelming(explained, data.n_independent)
        return cls(stage, members, [found.path for found in starts], is_clear)

    def p_value(self) -> float:
        """Test every starting kernel and every single column against shuffled targets."""
        table = self.stage.table
        paths = (path.unweighted() for path in self.starts)
        columns = clipped(table.X)(table.X)
        return permutation_p_value(paths, table.targets, self.stage.rng, table.groups, columns)


def bunches_flatter(grouped: FitData) -> bool:
    """Whether a flexible kernel does clearly worse once the groups are left out whole."""
    if len(grouped) > 2 * TESTED_ROWS:
        return True
    rows = build_views(["scaled"], grouped.X, grouped.least_spreads)["scaled"].rows(grouped.X)
    distances = squared_distances(rows)
    distances *= _MATERN_DISTANCE / typical_distance(distances)
    system = RidgeSystem.of(matern(distances), _FLEXIBLE_RIDGE, overwrite=True)
    alone, together = (system.loo_residuals(grouped.targets, g) for g in (None, grouped.groups))
    return bool(np.vdot(together, together) > _FLATTERY * np.vdot(alone, alone))


def _further_views(stage: Stage, own: dict[str, View]) -> Iterator[tuple[str, View, Matrix]]:
    for name, base in _LINEAR_VIEWS.items():
        if base in own:
            yield name, replace(own[base], kind="linear"), own[base].rows(stage.data.X)
    for name, mapped, kinds in table_views(stage.table):
        for kind in kinds:
            yield f"{name}-{kind}", View(Chain.of(stage.to_table, *mapped.steps), kind), mapped.rows


def _scan(data: FitData, name: str, kind: str, rows: Matrix) -> Candidate:
    """A linear or a Matérn kernel of centered or sparse rows, along its ridges."""
    by_entropy = data.has_small_class
    if kind == "linear" and not sparse.issparse(rows):
        gamma = len(rows) / (2 * np.vdot(rows, rows) or 1)
        path = RidgePath.of_features(rows * np.sqrt(gamma), data.weights)
        return Candidate(
            **vars(Scan.along(path, data, None, by_entropy)), name=name, octave=0, gamma=gamma
        )
    distances = squared_distances(rows)
    gamma = (1 if kind == "linear" else _MATERN_DISTANCE) / typical_distance(distances)

    def kernel(dtype: DTypeLike) -> Array:
        scaled = (gamma * distances).astype(dtype, copy=False)
        return -scaled / 2 if kind == "linear" else matern(scaled)

    scan = Scan.of(kernel, data, by_entropy=by_entropy)
    return Candidate(**vars(scan), name=name, octave=0, gamma=gamma)


def _member(stage: Stage, view: View, widths: Sequence[Candidate]) -> Member:
    """The settings are the ridges near the best, at each width tried."""
    data, name, near = stage.data, widths[0].name, _NEAR_RIDGES
    if data.has_small_class:  # the blend chooses by squared error, which would mislead
        widths, near = [min(widths, key=attrgetter("loss"))], 0
    kernels: list[KernelSetting] = []
    scores: list[Array] = []
    unit = np.ptp(data.targets) or 1.0  # a path may be in single precision
    for found in sorted(widths, key=attrgetter("gamma")):
        alphas = found.alphas[max(found.choice - near, 0) : found.choice + near + 1]
        label = found.label if view.kind in ("gaussian", "even") else name
        kernels += [KernelSetting(label, found.gamma * view.gamma_unit, alpha) for alpha in alphas]
        residuals = found.path.loo_residuals(data.targets / unit, alphas, data.groups)
        scores += [stage.scores_of(unit * each.astype(float)) for each in residuals]

    def solve(on: Stage, kernel: KernelSetting) -> Fit:
        return on.solve(view, kernel.gamma / view.gamma_unit, kernel.alpha)

    def move(to: Stage, setting: int) -> Member:
        fitted = solve(to, kernels[setting])
        kernel = replace(kernels[setting], alpha=fitted.alpha)
        return Member(name, _WORDS[name], fitted.scores[None], [kernel], lambda _: fitted, move)

    return Member(
        name, _WORDS[name], np.array(scores), kernels, lambda at: solve(stage, kernels[at]), move
    )

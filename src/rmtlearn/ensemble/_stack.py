"""The whole method: try every member on a sample, refit those that count, and blend them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from rmtlearn._core.assess.left_out import LeftOut
from rmtlearn._core.assess.supervised import Learned, TuningPath
from rmtlearn._core.data.blocks import sample_rows
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.sizes import FEW_FEATURES, TESTED_ROWS
from rmtlearn.ensemble._blend import Blend, Blender
from rmtlearn.ensemble._importance import Importances, shuffled_columns
from rmtlearn.ensemble._kernels import FixedKernels
from rmtlearn.ensemble._log_target import is_skewed, on_log_target
from rmtlearn.ensemble._member import Member
from rmtlearn.ensemble._stage import Stage, even_folds
from rmtlearn.ensemble._trees import MAX_TREES, boosted_trees
from rmtlearn.ensemble._weighted import sparse_linear, weighted_matern

# Members are tried on all rows up to this many, then on a third of them, with some of each class.
_FEW_ROWS, _SAMPLE_SHARE, _MIN_ROWS_PER_OUTPUT = 500, 1 / 3, 8
# Fewer rows outside a fold teach nothing.
_MIN_ROWS_TO_LEARN = 9
# With more rows than this for each column, a linear model gains nothing by selecting them.
_ROWS_PER_COLUMN = 4
# On more columns, a Matérn kernel with a weight for each overfits.
_MAX_WEIGHTED_COLUMNS = 600
# Weights are learned on a second view if, on the first, they beat every fixed kernel by this much.
_PROMISING = 0.97
# So many kernels at most are refitted to all rows, up to each number of rows.
_N_REFITTED = {2000: 6, 8000: 3, np.inf: 2}
_N_BLEND_FOLDS = 10


@dataclass(frozen=True)
class Part:
    """A member of the final blend. `loss` is the share of variance that it alone leaves."""

    name: str
    words: str
    weight: float
    loss: float


class LeadingKernel(NamedTuple):
    """The kernel with the most weight, or, if trees have it all, with the least loss."""

    name: str
    gamma: float
    alpha: float


@dataclass(frozen=True)
class Findings:
    """What is reported about a blend. Importances are measured under the `explainer`."""

    parts: list[Part]
    n_tried: int
    n_landmarks: int
    kernel: LeadingKernel
    path: TuningPath
    importances: Importances
    explainer: Part | None


def fit_stack(
    data: FitData,
    sample: FitData,
    n_landmarks: int,
    n_features: int,
    rng: np.random.Generator,
    *,
    balanced: bool,
) -> tuple[Learned, Findings]:
    """`sample` is in memory, and is all the data if `n_landmarks` is 0, for the exact fit."""
    fixed = _try_fixed_kernels(sample, rng)
    stage = fixed.stage
    members = [*fixed.members, *_learning_members(stage, fixed.members)]
    tried = contest = _Contest(stage, members, balanced=balanced)
    if n_landmarks or len(stage.data) < len(data):
        landmarks = sample.X[sample_rows(len(sample), n_landmarks, rng)] if n_landmarks else None
        stage = Stage.of(data, landmarks, rng)
        contest = _Contest(stage, list(_refitted(tried, stage)), balanced=balanced)
    progress("Blending the members")
    model, left_out = contest.blend(fixed.p_value)
    parts = sorted(map(contest.part, contest.choice.kept), key=lambda part: -part.weight)
    n_compared = min(n_landmarks or len(data), len(sample))
    found = Findings(
        parts,
        len(members),
        n_compared if n_compared < len(data) else 0,
        contest.leading_kernel(),
        tried.tuning_path(),
        *contest.explain(n_features),
    )
    return Learned(model, max(n_compared, MAX_TREES), left_out), found


def _try_fixed_kernels(sample: FitData, rng: np.random.Generator) -> FixedKernels:
    """On few rows, and then on more if the signal was too faint to choose by."""
    (n, n_outputs), most = sample.targets.shape, min(len(sample), TESTED_ROWS)
    few = max(int(n * _SAMPLE_SHARE), _FEW_ROWS, _MIN_ROWS_PER_OUTPUT * n_outputs)
    for size in sorted({min(few, most), most}):
        fixed = FixedKernels.of(Stage.of(sample.take(sample.sample(size, rng)), None, rng), sample)
        if fixed.is_clear:
            break
    return fixed


def _learning_members(stage: Stage, fixed: list[Member]) -> Iterator[Member]:
    """The members that learn more from the targets than a ridge's coefficients."""
    n, width = stage.table.X.shape
    if n - np.bincount(stage.folds).max() < _MIN_ROWS_TO_LEARN:
        return
    if width >= max(n / _ROWS_PER_COLUMN, FEW_FEATURES):
        yield from sparse_linear(stage)
    yield boosted_trees(stage)
    if width > _MAX_WEIGHTED_COLUMNS:
        return
    losses = {member.name: member.least_loss(stage) for member in fixed}
    first, second = sorted(("clipped", "ranks"), key=lambda view: losses[f"{view}-matern"])
    yield (weighted := weighted_matern(stage, first))
    if is_skewed(stage.data):
        yield on_log_target(partial(weighted_matern, view=first), stage)
    if weighted.least_loss(stage) < _PROMISING * min(losses.values()):
        yield weighted_matern(stage, second)


def _refitted(tried: "_Contest", stage: Stage) -> Iterator[Member]:
    """The best kernel, those with the most weight, and the trees, which gain most from rows."""
    members, count = tried.members, next(c for n, c in _N_REFITTED.items() if len(stage.data) <= n)
    kernels = [at for at, member in enumerate(members) if member.kernels]
    best = min(kernels, key=tried.loss)
    others = [at for at in kernels if at != best and tried.weights[at]]
    chosen = [best, *sorted(others, key=lambda at: -tried.weights[at])[: count - 1]]
    for at in chosen + [at for at, member in enumerate(members) if not member.kernels]:
        progress(f"Fitting the {members[at].name} member to all {len(stage.data):,} rows")
        yield members[at].move(stage, tried.choice.settings[at])


class _Contest:
    """Members judged on the same rows, and the blend that those rows choose."""

    def __init__(self, stage: Stage, members: list[Member], *, balanced: bool) -> None:
        self.stage, self.members = stage, members
        self._blender = Blender([m.scores for m in members], stage.truth, balanced=balanced)
        self.choice = self._blender.choose()
        self.weights = np.bincount(self.choice.kept, self.choice.mean.weights, len(members))

    def loss(self, at: int) -> float:
        return float(self._blender.losses(at)[self.choice.settings[at]])

    def part(self, at: int) -> Part:
        member = self.members[at]
        return Part(member.name, member.words, float(self.weights[at]), self.loss(at))

    def blend(self, p_value: Callable[[], float]) -> tuple[Blend, LeftOut]:
        stage, choice = self.stage, self.choice
        fits = [self.members[at].fit(choice.settings[at]) for at in choice.kept]
        folds = even_folds(stage.truth, _N_BLEND_FOLDS, stage.rng)
        scores = self._blender.left_out_scores(choice, folds)
        # Trees cannot leave out runs cheaply, and are taken to suffer as the ridges do.
        pairs = zip(fits, choice.mean.weights, strict=True)
        ridges = [(fit.run_shift, w) for fit, w in pairs if fit.run_shift is not None]
        in_runs = None
        if ridges:
            in_runs = scores + sum(w * shift for shift, w in ridges) / sum(w for _, w in ridges)
        model = Blend(tuple(fit.model for fit in fits), choice.mean)
        return model, LeftOut(stage.rows, stage.truth, scores, p_value, in_runs=in_runs)

    def explain(self, n_features: int) -> tuple[Importances, Part | None]:
        """Shuffle the columns under the best member that has a model for each fold."""
        able = {at: member.probes for at, member in enumerate(self.members) if member.probes}
        if not able:
            return shuffled_columns(self.stage, (), n_features), None
        progress("Shuffling the columns")
        best = min(able, key=self.loss)
        probes = able[best](self.choice.settings[best])
        return shuffled_columns(self.stage, probes, n_features), self.part(best)

    def leading_kernel(self) -> LeadingKernel:
        able = [at for at, member in enumerate(self.members) if member.kernels]
        at = min(able, key=lambda at: (-self.weights[at], self.loss(at)))
        member, unit = self.members[at], self.stage.data.weight_unit
        kernel = member.kernels[self.choice.settings[at]]
        return LeadingKernel(member.name, float(kernel.gamma), float(kernel.alpha * unit))

    def tuning_path(self) -> TuningPath:
        losses = [self._blender.losses(at) for at, m in enumerate(self.members) if m.kernels]
        kernels = [kernel for member in self.members for kernel in member.kernels]
        return TuningPath(
            setting=np.array([kernel.label for kernel in kernels]),
            alpha=np.array([kernel.alpha for kernel in kernels]),
            loss=np.concatenate(losses),
        )

"""What the least-squares SVM does alike for classes and for numbers."""

from typing import Literal

import numpy as np
from sklearn.utils import Tags

from rmtlearn._core.assess.supervised import SupervisedModel
from rmtlearn._core.data.blocks import is_lazy, sample_rows, take_rows
from rmtlearn._core.data.targets import caution_if_duplicates
from rmtlearn._core.data.validation import (
    check_choice,
    check_count,
    check_matrix,
    check_positive,
)
from rmtlearn._core.reporting.summary import format_value
from rmtlearn._core.reporting.supervised_summary import Description
from rmtlearn._core.typing import Array, Matrix, Seed
from rmtlearn.svm._machine import LeftOut, fit_exactly, fit_on_landmarks
from rmtlearn.svm._search import Search, search_kernels
from rmtlearn.svm._views import DESCRIPTIONS, build_views, suitable_views

# Near this many rows, the exact fit costs as much as one on the default number of landmarks.
_MAX_EXACT_ROWS, _DEFAULT_LANDMARKS = 8000, 2000


class BaseLSSVM(SupervisedModel):
    """The kernel ridge regression under both estimators."""

    _min_search_rows = 300

    def __init__(
        self,
        kernel: str = "auto",
        *,
        gamma: float | Literal["auto"] = "auto",
        alpha: float | Literal["auto"] = "auto",
        n_landmarks: int | Literal["auto"] = "auto",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.alpha = alpha
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _check_input(self, X: Matrix) -> Matrix:
        check_choice("kernel", self.kernel, ["auto", *DESCRIPTIONS])
        check_positive("gamma", self.gamma, auto=True)
        check_positive("alpha", self.alpha, auto=True)
        check_count("n_landmarks", self.n_landmarks, minimum=2, auto=True)
        return check_matrix(self, X, fitting=True, min_rows=2, sparse=True, lazy=True)

    def _tune_and_fit(
        self, X: Matrix, targets: Array, groups: Array | None, rng: np.random.Generator
    ) -> tuple[Search, LeftOut]:
        n, n_landmarks = len(targets), self._count_landmarks(X)
        rows = sample_rows(n, max(_MAX_EXACT_ROWS, n_landmarks), rng)
        sample = take_rows(X, rows) if n_landmarks else X
        caution_if_duplicates(*((sample, _of(groups, rows)) if is_lazy(X) else (X, groups)))
        views = build_views(self._view_names(sample), sample)
        gamma, alpha = (None if v == "auto" else float(v) for v in (self.gamma, self.alpha))
        search = search_kernels(
            sample,
            targets[rows],
            _of(groups, rows),
            views,
            gamma=gamma,
            alpha=alpha,
            min_rows=self._min_search_rows,
            rng=rng,
        )
        best = search.best
        problem = (X, targets, groups, views[best.name], best.gamma, best.alpha)
        if n_landmarks:
            chosen = sample_rows(len(rows), n_landmarks, rng)
            retune = alpha is None and groups is None
            fitted = fit_on_landmarks(*problem, landmarks=sample[chosen], retune=retune, rng=rng)
            rows = rows[chosen]
        else:
            fitted = fit_exactly(*problem, may_round=alpha is None and best.suits_single_precision)
        self._machine, left_out = fitted
        self.kernel_, self.gamma_ = best.name, best.gamma * views[best.name].gamma_unit
        self.alpha_, self.support_, self.path_ = self._machine.alpha, rows, search.tuning_path()
        self.dual_coef_, self.intercept_ = self._machine.dual_coef, self._machine.intercept
        return search, left_out

    def _count_landmarks(self, X: Matrix) -> int:
        """0 stands for the exact fit."""
        if self.n_landmarks != "auto":
            return self.n_landmarks
        return _DEFAULT_LANDMARKS if is_lazy(X) or X.shape[0] > _MAX_EXACT_ROWS else 0

    def _view_names(self, sample: Matrix) -> list[str]:
        if self.kernel != "auto":
            return [self.kernel]
        return suitable_views(sample) if self.gamma == "auto" else ["rbf"]

    def _scores(self, block: Matrix) -> Array:
        return self._machine.scores(block)

    def _scoring_width(self) -> int:
        return len(self.support_)

    def _description(self) -> Description:
        n_settings = len(self.path_["alpha"])
        text = (
            f"The model is a kernel machine that compares rows by {DESCRIPTIONS[self.kernel_]} "
            f'(kernel "{self.kernel_}", gamma {format_value(self.gamma_)}, ridge '
            f"{format_value(self.alpha_)})."
        )
        if n_settings > 1:
            text += f" It was the best of {n_settings:,} settings at predicting rows left out."
        if len(self.support_) < self._n_samples:
            text += f" To save time, rows are compared with {len(self.support_):,} landmarks only."
        return Description(
            [text], {"kernel": self.kernel_, "gamma": self.gamma_, "alpha": self.alpha_}
        )


def _of(groups: Array | None, rows: Array) -> Array | None:
    return None if groups is None else groups[rows]

"""Classification from a few labeled rows among many unlabeled ones."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from rmtlearn._core.assess.calibration import Calibration
from rmtlearn._core.assess.classifier import SupervisedClassifier
from rmtlearn._core.assess.left_out import Assessment, LeftOut
from rmtlearn._core.assess.permutation import permutation_p_value
from rmtlearn._core.assess.predicted_error import balanced_weights, error_rate
from rmtlearn._core.assess.supervised import Learned
from rmtlearn._core.assess.wording import Description
from rmtlearn._core.data.blocks import dense, sample_rows
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.data.targets import check_weights
from rmtlearn._core.prepare.maps import Chain, Rescale, RowMap
from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.reporting.summary import Listing, count_of
from rmtlearn._core.ridge.path import RidgePath
from rmtlearn._core.sizes import TESTED_ROWS
from rmtlearn._core.typing import Array, Matrix, Seed
from rmtlearn.semi_supervised._blend import Blend, Folds
from rmtlearn.semi_supervised._candidates import (
    CANDIDATES,
    candidate_logits,
    prior_odds,
    supervised_scores,
)
from rmtlearn.semi_supervised._class_shares import given_shares, inferred_shares
from rmtlearn.semi_supervised._geometry import Geometry
from rmtlearn.semi_supervised._induction import NeighborVote, kernel_rule
from rmtlearn.semi_supervised._labels import PartialLabels
from rmtlearn.semi_supervised._view import choose_view, viewed

# With no label to hide, probabilities are softened by this factor.
_UNCALIBRATED_SLOPE = 0.5
# Fewer labels have so few distinct shuffles that even a perfect fit would pass for chance.
_MIN_TESTED_LABELS = 10


class SemiSupervisedClassifier(SupervisedClassifier):
    """Label every row from a few labeled ones, and say what error to expect.

    Two first guesses, one from a neighbor graph and one from the labeled rows alone, are each
    refined by an LS-SVM that relabels every row from all the *other* rows. Labels hidden in turn
    decide how the two are blended, so that a misleading graph is outvoted, and give the error.

    In `fit`, the label −1 marks an unlabeled row. `sample_weight` weighs the labels, and a label of
    weight 0 is ignored.

    Up to 4,000 rows, a fit takes n²p + n³ time and n² memory. Beyond, the kernel is taken to 1,500
    landmarks: memory is linear in n, and only the neighbor search, on 50 axes, is quadratic.

    Parameters
    ----------
    class_prior : array of shape (n_classes,) or "labeled", optional
        The share of each class among all rows, in the order of `classes_`; "labeled" if the
        labeled rows are a random sample. By default the labels' shares are taken if they are
        clearly uneven and the unlabeled rows do not contradict them; otherwise none is imposed.
    balanced : bool, default=False
        Whether to treat the classes as equally likely however uneven the labels are.
    random_state : int, Generator or RandomState, optional
        Seeds the principal axes, the landmarks, the hidden labels and the shuffles.
    verbose : bool, default=False
        Whether to print progress.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    transduction_ : array of shape (n_samples,)
        The class of each training row. Labeled rows keep theirs.
    label_distributions_ : array of shape (n_samples, n_classes)
        The class probabilities of each training row.
    class_prior_ : array of shape (n_classes,) or None
        The shares that were imposed, if any.
    weights_ : dict
        The weights of the guess that starts from the "graph", and of that from the "labels".
    predicted_error_ : float
        The error rate expected on the unlabeled rows, averaged over the classes or weighted by
        `class_prior_`. NaN if every class has a single label.
    predicted_error_interval_ : (float, float)
        Its 95% interval.
    trivial_error_ : float
        The same error, for always giving one answer.
    p_value_ : float
        The test of "the features say nothing about the labels". NaN with under 10 hidden labels.
    loo_rows_, loo_targets_, loo_predictions_, loo_probabilities_ : arrays
        The labeled rows that could be hidden, their labels, and their predictions then.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.datasets import make_gaussian_mixture
    >>> from rmtlearn.semi_supervised import SemiSupervisedClassifier
    >>> X, truth = make_gaussian_mixture([200] * 3, 3.5 * np.eye(3, 200), random_state=0)
    >>> y = np.where(np.arange(600) % 40 == 0, truth, -1)  # 5 labels a class
    >>> model = SemiSupervisedClassifier(random_state=0).fit(X, y)
    >>> bool(np.mean(model.transduction_ == truth) > 0.95)
    True
    """

    _takes_dask = False

    def __init__(
        self,
        class_prior: ArrayLike | None = None,
        *,
        balanced: bool = False,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.class_prior = class_prior
        self.balanced = balanced
        self.random_state = random_state
        self.verbose = verbose

    def _check_settings(self) -> None:
        if self.balanced and self.class_prior is not None:
            raise ValueError(
                "balanced=True ignores the classes' sizes, so it takes no class_prior."
            )

    def _read_weights(self, sample_weight: Any, y: Any, n_rows: int) -> Array:
        """Every row is kept, and an unlabeled one weighs as much as the mean label."""
        given = check_weights(sample_weight, n_rows)
        self._labels = labels = PartialLabels.of(y, n_rows, given > 0)
        weights = np.full(n_rows, given[labels.rows].mean())
        weights[labels.rows] = given[labels.rows]
        return weights

    def _read_targets(self, y: Any, n_rows: int) -> Array:
        self.classes_ = self._labels.classes
        return self._labels.one_hot.T.astype(float)

    def _learn(self, data: FitData, rng: np.random.Generator) -> Learned:
        labels = PartialLabels(len(data), self.classes_, *np.nonzero(data.targets))
        (view, self._compared_by), weights = choose_view(data), data.row_weights
        geometry = Geometry.of(viewed(view, data.X), weights, rng)
        folds = Folds.of(labels, data.groups, rng)
        supervised = supervised_scores(geometry, folds.one_hot, weights, rng)
        shares = self.class_prior_ = self._shares(weights @ data.targets, folds, supervised)
        candidates = candidate_logits(geometry, folds.one_hot, weights, shares, supervised)
        importance = folds.row_weights(shares, weights)
        blend = Blend.of(candidates, prior_odds(geometry), folds, importance)
        truth = replace(data.labels_of(folds.rows), weights=importance * len(importance))
        test = partial(_p_value, geometry.points[folds.rows], truth, rng)
        is_testable = len(truth) >= _MIN_TESTED_LABELS
        left_out = LeftOut(folds.rows, truth, blend.hidden_logits, test if is_testable else None)
        rule = self._settle(blend, self._calibrate(left_out), labels, geometry, weights)
        # In single precision, a row's distances would depend on the rows predicted with it.
        return Learned(Chain.of(view, Rescale(dtype="float64"), rule), geometry.width, left_out)

    def _shares(self, totals: Array, folds: Folds, supervised: Array) -> Array | None:
        if self.class_prior is not None:
            return given_shares(self.class_prior, totals)
        return None if self.balanced else inferred_shares(totals, folds, supervised)

    def _calibrate(self, left_out: LeftOut) -> float:
        """Return the slope that makes the logits probabilities."""
        if len(left_out.rows):
            calibration = Calibration.of_few(left_out.scores, left_out.labels, left_out.shares)
        else:
            calibration = Calibration(_UNCALIBRATED_SLOPE, *np.zeros((2, len(self.classes_))))
        self._keep_left_out(left_out, calibration)
        return calibration.slope

    def _judge(self, left_out: LeftOut) -> Assessment:
        self._balanced = self.class_prior_ is None
        commonest = 1 / len(self.classes_) if self.class_prior_ is None else self.class_prior_.max()
        if not len(left_out.rows):
            caution(
                "No label could be hidden, so the error is unknown and the probabilities are not "
                "calibrated. Label a second row of each class, in another group if there are any."
            )
            return Assessment(np.nan, (0.0, 1.0), float(1 - commonest), np.nan)
        rate = error_rate(self._calibration, left_out.scores, left_out.labels, left_out.shares)
        found = Assessment.of_classes(
            left_out, self.loo_probabilities_, rate, left_out.shares, trust_test=False
        )
        return replace(found, trivial_error=float(1 - commonest))

    def _settle(
        self, blend: Blend, slope: float, labels: PartialLabels, geometry: Geometry, weights: Array
    ) -> RowMap:
        """Set the answers for the training rows, and return the rule for new ones."""
        guesses = special.softmax(blend.logits, axis=1)
        distributions = special.softmax(slope * blend.logits, axis=1)
        guesses[labels.rows] = distributions[labels.rows] = labels.one_hot.T[labels.rows]
        self.weights_ = dict(zip(CANDIDATES, blend.weights.tolist(), strict=True))
        self.label_distributions_ = distributions
        self.transduction_ = self.classes_[distributions.argmax(axis=1)]
        if self.balanced:
            weights = balanced_weights(distributions.argmax(axis=1), weights)
        rule: RowMap = kernel_rule(geometry, guesses, distributions, weights, self.balanced)
        if geometry.has_few_features:
            votes = distributions * weights[:, None]
            rule = NeighborVote(geometry.rows, votes, rule, float(blend.weights[0]))
        return Chain.of(rule, Rescale(scale=1 / slope))  # the rules are calibrated already

    def _description(self) -> Description:
        n_labeled = len(self._labels.rows)
        details = [
            f"{count_of(n_labeled, 'labeled row')} gave a class to "
            f"{count_of(len(self._rows) - n_labeled, 'other')}. Rows were compared by "
            f"{self._compared_by}. The answer rests {self.weights_['graph']:.0%} on following the "
            f"graph of similar rows, and {self.weights_['labels']:.0%} on staying close to a model "
            "of the labeled rows alone."
        ]
        if self.class_prior is None and self.class_prior_ is not None:
            details.append(
                "The labels are uneven, and the classes were taken to be in the same proportions. "
                "If you did not pick the labeled rows at random, give `class_prior`, or `balanced`."
            )
        totals = np.bincount(self.label_distributions_.argmax(axis=1))
        sizes = [
            {"class": name, "labeled": labeled, "assigned": total - labeled}
            for name, labeled, total in zip(self.classes_, self._labels.counts, totals, strict=True)
        ]
        facts = {"n_labeled": n_labeled, "weights": self.weights_}
        return Description(details, facts, [Listing("class_sizes", "Rows of each class", sizes)])


def _p_value(points: Matrix, truth: FitData, rng: np.random.Generator) -> float:
    """Test the labels against the principal axes, to which the unlabeled rows contribute."""
    rows = sample_rows(len(truth), TESTED_ROWS, rng)
    some = truth.labels_of(rows)
    path = RidgePath.of_features(dense(points[rows]))
    return permutation_p_value([path], some.targets, rng, some.groups)

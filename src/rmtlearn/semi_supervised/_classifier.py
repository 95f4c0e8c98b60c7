"""Classification from a few labeled rows among many unlabeled ones."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.assess import predicted_error
from rmtlearn._core.assess.calibration import Calibration
from rmtlearn._core.assess.permutation import permutation_p_value
from rmtlearn._core.assess.supervised import SupervisedClassifier
from rmtlearn._core.data.blocks import dense, sample_rows
from rmtlearn._core.data.targets import caution_if_duplicates, encode_groups
from rmtlearn._core.data.validation import as_generator, check_matrix
from rmtlearn._core.linalg.partitions import one_hot
from rmtlearn._core.reporting.messages import caution, narrated
from rmtlearn._core.reporting.summary import Listing, Summary, count_of
from rmtlearn._core.reporting.supervised_summary import Description
from rmtlearn._core.ridge.path import RidgePath
from rmtlearn._core.typing import Array, Matrix, Seed
from rmtlearn.semi_supervised._blend import Blend, Folds, fit_slope
from rmtlearn.semi_supervised._candidates import CANDIDATES, candidate_logits, prior_odds
from rmtlearn.semi_supervised._geometry import Geometry
from rmtlearn.semi_supervised._induction import KernelRule, NeighborRule
from rmtlearn.semi_supervised._labels import PartialLabels
from rmtlearn.semi_supervised._view import RowView

# With no label to hide, probabilities are softened by this factor.
_UNCALIBRATED_SLOPE = 0.5
# Fewer labels have so few distinct shuffles that even a perfect fit would pass for chance.
_MIN_TESTED_LABELS, _MAX_TESTED_LABELS = 10, 1000


class SemiSupervisedClassifier(SupervisedClassifier):
    """Label every row from a few labeled ones, and say what error to expect.

    Two first guesses, one from a neighbor graph and one from the labeled rows alone, are each
    refined by an LS-SVM that relabels every row from all the *other* rows. Labels hidden in turn
    decide how the two are blended, so that a misleading graph is outvoted, and give the error.

    Up to 4,000 rows, a fit takes n²p + n³ time and n² memory. Beyond, the kernel is taken to 1,500
    landmarks: memory is linear in n, and only the neighbor search, on 50 axes, is quadratic.

    Parameters
    ----------
    class_prior : array of shape (n_classes,) or "labeled", optional
        The share of each class among all rows, in the order of `classes_`; "labeled" if the
        labeled rows are a random sample. It helps when the classes are of very unequal size.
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
    weights_ : dict
        The weights of the guess that starts from the "graph", and of that from the "labels".
    predicted_error_ : float
        The error rate expected on the unlabeled rows, averaged over the classes or weighted by
        `class_prior`. NaN if every class has a single label.
    predicted_error_interval_ : (float, float)
        Its 95% interval.
    trivial_error_ : float
        The same error, for always giving one answer.
    p_value_ : float
        The test of "the features say nothing about the labels". NaN with under 10 hidden labels.
    loo_rows_, loo_targets_, loo_predictions_, loo_probabilities_ : arrays
        The labeled rows that could be hidden, their labels, and the answers given meanwhile.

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

    def __init__(
        self,
        class_prior: ArrayLike | None = None,
        *,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.class_prior = class_prior
        self.random_state = random_state
        self.verbose = verbose

    @narrated
    def fit(
        self, X: Matrix, y: ArrayLike, groups: ArrayLike | None = None
    ) -> "SemiSupervisedClassifier":
        """Label the rows of X where y is −1. The labels of one of `groups` are hidden together."""
        X = check_matrix(self, X, fitting=True, min_rows=2, sparse=True)
        labels = PartialLabels.of(y, X.shape[0])
        self.classes_, self._n_samples, self._n_labels = labels.classes, X.shape[0], labels.counts
        owners, shares = encode_groups(groups, X.shape[0]), self._shares(labels)
        caution_if_duplicates(X[labels.rows], None if owners is None else owners[labels.rows])
        rng, self._view = as_generator(self.random_state), RowView.of(X)
        geometry = Geometry.of(self._view(X), rng)
        folds = Folds.of(labels, owners, rng)
        candidates = candidate_logits(geometry, folds.one_hot, shares, rng)
        blend = Blend.of(candidates, prior_odds(geometry), folds, folds.row_weights(shares))
        slope = self._assess_hidden(blend.hidden_logits, folds, shares, owners)
        self._test_hidden(geometry.points, folds, owners, rng)
        self._settle(blend, slope, labels, geometry)
        return self

    def summary(self) -> Summary:
        """Say what error to expect, what the answer rests on, and which labels look wrong."""
        check_is_fitted(self)
        if len(self.loo_rows_):
            return super().summary()
        own = self._description()
        shared = ("predicted_error", "predicted_error_interval", "trivial_error", "p_value")
        facts = {
            "n_samples": self._n_samples,
            "n_features": self.n_features_in_,
            **{name: getattr(self, f"{name}_") for name in (*shared, "classes")},
            "n_classes": len(self.classes_),
        }
        verdict = "Every row has a class, but there are too few labels to say how many are wrong."
        return Summary(verdict, own.details, self._cautions, {**facts, **own.facts}, own.listings)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _shares(self, labels: PartialLabels) -> Array | None:
        if self.class_prior is None:
            return None
        from_labels = isinstance(self.class_prior, str) and self.class_prior == "labeled"
        shares = labels.counts if from_labels else np.asarray(self.class_prior)
        is_numeric = shares.dtype.kind in "iuf" and shares.shape == labels.classes.shape
        if not is_numeric or not np.all((shares > 0) & np.isfinite(shares)):
            raise ValueError(
                f'class_prior must be "labeled", or a positive share for each of the '
                f"{len(labels.classes)} classes; got {self.class_prior!r}."
            )
        return shares / shares.sum()

    def _assess_hidden(
        self, logits: Array, folds: Folds, shares: Array | None, groups: Array | None
    ) -> float:
        """Set the predicted error, and return the slope that makes the logits probabilities."""
        (n_hidden, n_classes), guesses = logits.shape, logits.argmax(axis=1)
        groups = None if groups is None else np.unique_inverse(groups[folds.rows])[1]
        self._record(n_hidden, groups, folds.rows)
        self._balanced = shares is None
        self.trivial_error_ = float(1 - (1 / n_classes if shares is None else shares.max()))
        self.loo_targets_ = self.classes_[folds.codes]
        self.loo_predictions_ = self.classes_[guesses]
        if not n_hidden:
            caution(
                "No label could be hidden, so the error is unknown and the probabilities are not "
                "calibrated. Label a second row of each class, in another group if there are any."
            )
            self.predicted_error_, self.predicted_error_interval_ = np.nan, (0.0, 1.0)
            self.loo_probabilities_ = logits
            return _UNCALIBRATED_SLOPE
        weights, wrong = folds.row_weights(shares), guesses != folds.codes
        doubt = 1 / (n_hidden + 2)  # keeps the slope finite if no hidden label is missed
        targets = (1 - doubt) * one_hot(folds.codes, n_classes) + doubt / n_classes
        slope = fit_slope(logits, targets, weights)
        self.loo_probabilities_ = special.softmax(slope * logits, axis=1)
        # The doubt that the probabilities admit, less that imposed, steadies so small a count.
        sureness = (weights @ self.loo_probabilities_.max(axis=1) - doubt / n_classes) / (1 - doubt)
        self.predicted_error_ = float(weights @ wrong + max(1 - sureness, 0)) / 2
        self.predicted_error_interval_ = predicted_error.rate_interval(
            self.predicted_error_, wrong, weights, groups
        )
        return slope

    def _test_hidden(
        self, points: Matrix, folds: Folds, groups: Array | None, rng: np.random.Generator
    ) -> None:
        """Test the labels against the principal axes, to which the unlabeled rows contribute."""
        if len(folds.rows) < _MIN_TESTED_LABELS:
            self.p_value_ = np.nan
            return
        targets = one_hot(folds.codes, len(self.classes_))
        some = sample_rows(len(targets), _MAX_TESTED_LABELS, rng)
        rows = folds.rows[some]

        def p_value() -> float:
            path = RidgePath.of_features(dense(points[rows]))
            owners = None if groups is None else groups[rows]
            return permutation_p_value([path], targets[some], rng, owners)

        self._test(self.loo_probabilities_, targets, p_value)

    def _settle(
        self, blend: Blend, slope: float, labels: PartialLabels, geometry: Geometry
    ) -> None:
        """Set the answers for the training rows, and the rule for new ones."""
        guesses = special.softmax(blend.logits, axis=1)
        distributions = special.softmax(slope * blend.logits, axis=1)
        guesses[labels.rows] = distributions[labels.rows] = labels.one_hot.T[labels.rows]
        self.weights_ = dict(zip(CANDIDATES, blend.weights.tolist(), strict=True))
        self.label_distributions_ = distributions
        self.transduction_ = self.classes_[distributions.argmax(axis=1)]
        self._rule: KernelRule | NeighborRule = KernelRule.of(geometry, guesses, distributions)
        if geometry.has_few_features:
            self._rule = NeighborRule(geometry.rows, distributions, self._rule, blend.weights[0])
        # The rules give logits that are calibrated already.
        self._calibration = Calibration(1.0, np.zeros(len(self.classes_)), np.nan)

    def _scores(self, block: Matrix) -> Array:
        return self._rule.logits(self._view(block))

    def _scoring_width(self) -> int:
        return self._rule.width

    def _description(self) -> Description:
        n_labeled = int(self._n_labels.sum())
        details = [
            f"{count_of(n_labeled, 'labeled row')} gave a class to "
            f"{count_of(self._n_samples - n_labeled, 'other')}. Rows were compared by "
            f"{self._view}. The answer rests {self.weights_['graph']:.0%} on following the graph "
            f"of similar rows, and {self.weights_['labels']:.0%} on staying close to a model of "
            "the labeled rows alone."
        ]
        totals = np.bincount(self.label_distributions_.argmax(axis=1))
        sizes = [
            {"class": name, "labeled": labeled, "assigned": total - labeled}
            for name, labeled, total in zip(self.classes_, self._n_labels, totals, strict=True)
        ]
        facts = {"n_labeled": n_labeled, "weights": self.weights_}
        return Description(details, facts, [Listing("class_sizes", "Rows of each class", sizes)])

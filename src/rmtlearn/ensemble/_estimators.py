"""One supervised fit for any table."""

from typing import Literal

import numpy as np
from sklearn.utils import Tags

from rmtlearn._core.assess.classifier import SupervisedClassifier
from rmtlearn._core.assess.permutation import SIGNIFICANCE
from rmtlearn._core.assess.regressor import SupervisedRegressor
from rmtlearn._core.assess.supervised import Learned, SupervisedModel
from rmtlearn._core.assess.wording import Description
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.data.validation import check_count, feature_names
from rmtlearn._core.ridge.machine import count_landmarks, landmark_pool
from rmtlearn._core.typing import Seed
from rmtlearn.ensemble._kernels import bunches_flatter
from rmtlearn.ensemble._stack import fit_stack
from rmtlearn.ensemble._wording import describe


class BaseAuto(SupervisedModel):
    """The blend under both estimators."""

    n_landmarks: int | Literal["auto"]
    n_features_in_: int

    def _check_settings(self) -> None:
        check_count("n_landmarks", self.n_landmarks, minimum=2, auto=True)

    def _learn(self, data: FitData, rng: np.random.Generator) -> Learned:
        n_landmarks = count_landmarks(data.X, self.n_landmarks)
        sample = data.take(landmark_pool(data, n_landmarks, rng))
        balanced = getattr(self, "balanced", False)
        learned, found = fit_stack(
            data, sample, n_landmarks, self.n_features_in_, rng, balanced=balanced
        )
        self.member_weights_ = {part.name: part.weight for part in found.parts}
        self.feature_importances_ = found.importances.rises
        self.feature_importance_errors_ = found.importances.standard_errors
        self.kernel_, self.gamma_, self.alpha_ = found.kernel
        self.path_, self._findings = found.path, found
        return learned

    def _bunches_may_matter(self, grouped: FitData) -> bool:
        return bunches_flatter(grouped)

    def _description(self) -> Description:
        return describe(self._findings, feature_names(self), has_link=self.p_value_ <= SIGNIFICANCE)


class AutoClassifier(BaseAuto, SupervisedClassifier):
    """A classifier for any table: it fits many kinds of model, and blends those that work.

    The members are ridge regressions of the one-hot labels on linear, Gaussian and Matérn kernels
    (those of `LSSVMClassifier` among them), kernels with a learned weight for each column, and
    boosted trees. Each predicts rows that it has not seen, and those predictions set the weights of
    the blend. The predicted error allows for that choice too.

    Up to 500 rows, a fit takes about 25 factorizations of an n × n matrix. Beyond that, the
    members are tried on a sample of 1,000 rows at most, and only the best few are refitted: exactly
    up to 8,000 rows, and then on landmarks, by blocks, in memory that does not grow with n.

    Parameters
    ----------
    balanced : bool
        Treat the classes as equally likely whatever their sizes, in the blend and in the
        predictions, and average the predicted error over classes.
    n_landmarks : int or "auto"
        The number of random rows in Nyström's approximation of the kernels. "auto" fits exactly up
        to 8,000 rows, and takes 2,000 landmarks above that or for a Dask array.
    random_state : int, Generator or None
        Seeds the folds, the trees, the rows that are sampled, and the permutation test.
    verbose : bool
        Show progress.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
    predicted_error_ : float
        The share of new rows expected to be misclassified.
    predicted_error_interval_ : tuple of float
        Its 95% interval.
    trivial_error_ : float
        The error of always answering the commonest class.
    p_value_ : float
        From a permutation test of "X says nothing about y"; at least 0.005.
    member_weights_ : dict
        The name and weight of each member of the blend, the largest first. They sum to 1.
    feature_importances_ : array of shape (n_features,)
        For each column of X, the share of the one-hot labels' variance that is lost when it is
        shuffled in left-out rows; 0 if none is. A category counts as one column.
    feature_importance_errors_ : array of shape (n_features,)
        Their standard errors.
    kernel_, gamma_, alpha_ : str, float, float
        The name, inverse width and ridge of the kernel with the most weight.
    path_ : dict of arrays
        The "setting", "alpha" and left-out "loss" of the kernels tried.
    loo_rows_ : array of int
        The rows that were predicted while left out: all, or about 5,000 on landmarks.
    loo_targets_, loo_predictions_, loo_probabilities_ : arrays
        For those rows: the label, the class predicted, and the probability of each class.

    References
    ----------
    Breiman (1996), "Stacked regressions".
    MacKay (1992), "Bayesian interpolation".

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from rmtlearn.ensemble import AutoClassifier
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> model = AutoClassifier(random_state=0).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.9
    True
    """

    def __init__(
        self,
        *,
        balanced: bool = False,
        n_landmarks: int | Literal["auto"] = "auto",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.balanced = balanced
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.verbose = verbose


class AutoRegressor(BaseAuto, SupervisedRegressor):
    """A regressor for any table: it fits many kinds of model, and blends those that work.

    The members and the cost are those of `AutoClassifier`. A target with a long right tail is also
    fitted on a log scale. `y` may have several columns, which then share one blend.

    Parameters
    ----------
    n_landmarks : int or "auto"
        The number of random rows in Nyström's approximation of the kernels. "auto" fits exactly up
        to 8,000 rows, and takes 2,000 landmarks above that or for a Dask array.
    random_state : int, Generator or None
        Seeds the folds, the trees, the rows that are sampled, and the permutation test.
    verbose : bool
        Show progress.

    Attributes
    ----------
    predicted_error_ : float
        The mean squared error expected on new rows.
    predicted_error_interval_ : tuple of float
        Its 95% interval.
    trivial_error_ : float
        The mean squared error of always answering the mean.
    p_value_ : float
        From a permutation test of "X says nothing about y"; at least 0.005.
    member_weights_ : dict
        The name and weight of each member of the blend, the largest first. They sum to 1.
    feature_importances_ : array of shape (n_features,)
        For each column of X, the rise in squared error when it is shuffled in left-out rows, over
        the target's variance; 0 if there is none. A category counts as one column.
    feature_importance_errors_ : array of shape (n_features,)
        Their standard errors.
    kernel_, gamma_, alpha_ : str, float, float
        The name, inverse width and ridge of the kernel with the most weight.
    path_ : dict of arrays
        The "setting", "alpha" and left-out "loss" of the kernels tried.
    loo_rows_ : array of int
        The rows that were predicted while left out: all, or about 5,000 on landmarks.
    loo_targets_, loo_predictions_ : arrays
        Their targets and predictions.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from rmtlearn.ensemble import AutoRegressor
    >>> X, y = make_friedman1(150, n_features=12, noise=0.5, random_state=0)
    >>> model = AutoRegressor(random_state=0).fit(X, y)
    >>> sorted(model.feature_importances_.argsort()[-5:].tolist())
    [0, 1, 2, 3, 4]
    """

    def __init__(
        self,
        *,
        n_landmarks: int | Literal["auto"] = "auto",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

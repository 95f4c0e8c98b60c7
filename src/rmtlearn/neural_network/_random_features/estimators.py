"""Extreme learning machines that tune themselves, for classes and for numbers."""

from typing import Literal

from sklearn.utils import Tags

from rmtlearn._core.assess.classifier import SupervisedClassifier
from rmtlearn._core.assess.regressor import SupervisedRegressor
from rmtlearn._core.models.activations import ActivationLike
from rmtlearn._core.typing import Seed
from rmtlearn.neural_network._random_features.network import Network


class RandomFeatureClassifier(Network, SupervisedClassifier):
    """A layer of random neurons with a ridge readout, which tunes itself and predicts its error.

    Theory ranks a dozen kinds of layer on 400 rows without drawing a neuron. The best two are
    fitted, and exact leave-one-out chooses between them, sets the ridge, and gives probabilities
    and the error on new rows. `learning_curve` then says what any other width would achieve.

    With N neurons a fit takes O(n·N·(p + N) + N³) time, after the covariance of at most 2,000 rows
    is decomposed. Above 5,000 rows (or 2N) X is read once, by blocks, in O(N·(p + N)) memory. It
    may be sparse, a memory map or a Dask array, for which predictions are lazy.

    Parameters
    ----------
    n_components : int
        The number of neurons, N.
    activation : "auto", str, tuple or callable
        "auto" tries "relu", "erf" and "fourier". See `RandomFeatures` for this and the next three.
    scale : "auto" or float
        The spread of a neuron's input.
    power : "auto" or float
        How far the weights favor the directions of most variance. "auto" tries 0, 0.5 and 1.
    standardize : "auto" or bool
        Whether to give each column variance 1. "auto" does if that clearly lowers the error.
    alpha : "auto" or float
        Strength of the L2 penalty: the readout minimizes ‖Y − SB − intercept‖² + alpha·‖B‖², for
        one-hot labels Y and features S. Larger values give a smoother model.
    balanced : bool
        Treat the classes as equally likely whatever their sizes, and average the predicted error
        over classes. `learning_curve` still counts all rows alike.
    random_state : int, Generator or RandomState, optional
        The seed of the neurons, the sampled rows and the permutation test.
    verbose : bool
        Whether to name each step on standard error.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels.
    predicted_error_ : float
        The share of new rows expected to be misclassified.
    predicted_error_interval_ : tuple of float
        Its 95% interval.
    trivial_error_ : float
        The error of always answering the commonest class.
    p_value_ : float
        From a permutation test of "X says nothing about y"; at least 0.005.
    activation_, scale_, power_, standardize_, alpha_
        The settings used.
    features_ : RandomFeatures
        The fitted hidden layer, which takes the columns of `encoded_features_`.
    coef_, intercept_ : arrays of shape (n_classes, n_components) and (n_classes,)
        The readout, before calibration.
    screen_ : dict
        The squared error that theory predicted for each kind of layer, best first.
    path_ : dict of arrays
        The "setting", "alpha" and left-out "loss" of each readout tried.
    loo_rows_ : array of int
        The rows that were predicted while left out: all, or 5,000 of tall data.
    loo_targets_, loo_predictions_, loo_probabilities_ : arrays
        For those rows: the label, the class predicted, and the probability of each class.

    References
    ----------
    Louart, Liao and Couillet (2018), "A random matrix approach to neural networks".

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from rmtlearn.neural_network import RandomFeatureClassifier
    >>> X, y = load_digits(return_X_y=True)
    >>> model = RandomFeatureClassifier(200, random_state=0).fit(X[::8], y[::8])
    >>> low, high = model.predicted_error_interval_
    >>> bool(low < 1 - model.score(X[1::8], y[1::8]) < high)
    True
    >>> narrow, wide = model.learning_curve([20, 2000]).error
    >>> bool(narrow > 2 * wide)
    True
    """

    def __init__(
        self,
        n_components: int = 1000,
        *,
        activation: ActivationLike = "auto",
        scale: float | Literal["auto"] = "auto",
        power: float | Literal["auto"] = "auto",
        standardize: bool | Literal["auto"] = "auto",
        alpha: float | Literal["auto"] = "auto",
        balanced: bool = False,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            n_components,
            activation=activation,
            scale=scale,
            power=power,
            standardize=standardize,
            alpha=alpha,
            random_state=random_state,
            verbose=verbose,
        )
        self.balanced = balanced


class RandomFeatureRegressor(Network, SupervisedRegressor):
    """A layer of random neurons with a ridge readout, which tunes itself and predicts its error.

    It works as `RandomFeatureClassifier` does, on one target or several, at the same cost:
    O(n·N·(p + N) + N³) time for N neurons, and O(N·(p + N)) memory on tall data.

    Leaving one row out flatters a model if the neighboring rows nearly repeat it, as the lagged
    windows of a series do. The fit detects this, warns, and tunes again with runs of consecutive
    rows left out. Pass `groups` to say yourself which rows belong together.

    Parameters
    ----------
    n_components : int
        The number of neurons, N.
    activation : "auto", str, tuple or callable
        "auto" tries "relu", "erf" and "fourier". See `RandomFeatures` for this and the next three.
    scale : "auto" or float
        The spread of a neuron's input.
    power : "auto" or float
        How far the weights favor the directions of most variance. "auto" tries 0, 0.5 and 1.
    standardize : "auto" or bool
        Whether to give each column variance 1. "auto" does if that clearly lowers the error.
    alpha : "auto" or float
        Strength of the L2 penalty: the readout minimizes ‖Y − SB − intercept‖² + alpha·‖B‖², for
        features S. Larger values give a smoother model.
    random_state : int, Generator or RandomState, optional
        The seed of the neurons, the sampled rows and the permutation test.
    verbose : bool
        Whether to name each step on standard error.

    Attributes
    ----------
    predicted_error_ : float
        The mean squared error expected on new rows, averaged over the outputs.
    predicted_error_interval_ : tuple of float
        Its 95% interval.
    trivial_error_ : float
        The mean squared error of always answering the mean.
    p_value_ : float
        From a permutation test of "X says nothing about y"; at least 0.005.
    activation_, scale_, power_, standardize_, alpha_
        The settings used.
    features_ : RandomFeatures
        The fitted hidden layer, which takes the columns of `encoded_features_`.
    coef_, intercept_ : arrays of shape (n_outputs, n_components) and (n_outputs,)
        The readout.
    screen_ : dict
        The squared error that theory predicted for each kind of layer, best first.
    path_ : dict of arrays
        The "setting", "alpha" and left-out "loss" of each readout tried.
    loo_rows_ : array of int
        The rows that were predicted while left out: all, or 5,000 of tall data.
    loo_targets_, loo_predictions_ : arrays
        For those rows: the target, and its prediction.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from rmtlearn.neural_network import RandomFeatureRegressor
    >>> X, y = make_friedman1(200, noise=1.0, random_state=0)
    >>> model = RandomFeatureRegressor(200, random_state=0).fit(X, y)
    >>> model.predicted_error_ < 0.25 * model.trivial_error_
    True
    >>> lower, upper = model.predict_interval(X[:3], level=0.9)
    >>> lower < upper
    array([ True,  True,  True])
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

"""The least-squares SVM for numbers."""

from sklearn.utils import Tags

from rmtlearn._core.assess.regressor import SupervisedRegressor
from rmtlearn.svm._base import BaseLSSVM


class LSSVMRegressor(BaseLSSVM, SupervisedRegressor):
    """A kernel regressor that tunes itself, and predicts its own error.

    Kernel ridge regression with a free intercept, for one target or several. Exact leave-one-out
    residuals choose the kernel, its width and the ridge, and give the error and the intervals of
    `predict_interval`. The cost is that of `LSSVMClassifier`: n²p + n³ time and one n × n array,
    or nm(p + m) time and m² memory on m landmarks.

    If consecutive rows turn out to depend on each other, as windows of a series do, it warns and
    tunes again with runs of rows left out together.

    Parameters
    ----------
    kernel : {"auto", "rbf", "scaled", "root", "even", "energy", "linear", "scaled-linear"}
        The squared distance d in the kernel exp(−gamma·d); see `LSSVMClassifier`.
    gamma : float or "auto"
        The kernel's inverse width.
    alpha : float or "auto"
        The L2 penalty, added to the kernel's diagonal. Larger values give a smoother model.
    n_landmarks : int or "auto"
        The number of random rows in Nyström's approximation. "auto" fits exactly up to 8,000
        rows, and takes 2,000 landmarks above that or for a Dask array.
    random_state : int, Generator or None
        Seeds the rows that are sampled, and the permutation test.
    verbose : bool
        Show progress.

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
    kernel_, gamma_, alpha_ : str, float, float
        The settings used.
    path_ : dict of arrays
        The "setting", "alpha" and leave-one-out "loss" of everything tried.
    support_ : array of int
        The rows that new ones are compared with: all of them, or the landmarks.
    dual_coef_, intercept_ : arrays of shape (n_support, n_outputs) and (n_outputs,)
        A prediction is kernel(x, support)·dual_coef_ + intercept_.
    loo_rows_ : array of int
        The rows that were predicted while left out: all, or about 5,000 on landmarks.
    loo_targets_, loo_predictions_ : arrays
        For those rows: the target, and its prediction.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from rmtlearn.svm import LSSVMRegressor
    >>> X, y = make_friedman1(200, noise=1.0, random_state=0)
    >>> model = LSSVMRegressor(random_state=0).fit(X, y)
    >>> model.predicted_error_ < 0.25 * model.trivial_error_
    True
    >>> lower, upper = model.predict_interval(X[:3], level=0.9)
    >>> lower < upper
    array([ True,  True,  True])
    """

    _min_search_rows = 500  # a few large residuals can sway a small sample

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

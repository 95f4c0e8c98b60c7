"""The least-squares SVM for classes."""

from typing import Literal

from rmtlearn._core.assess.classifier import SupervisedClassifier
from rmtlearn._core.typing import Seed
from rmtlearn.svm._base import BaseLSSVM


class LSSVMClassifier(BaseLSSVM, SupervisedClassifier):
    """A kernel classifier that tunes itself, and predicts its own error.

    The least-squares SVM is a kernel ridge regression of the one-hot labels, with a free
    intercept. Its leave-one-out scores are exact and cost nothing more, so they choose the kernel,
    its width and the ridge, turn scores into probabilities, and estimate the error on new rows.

    The exact fit takes n²p + n³ time and one n × n array. On m landmarks it takes nm(p + m) time
    and m² memory, reads X by blocks, and accepts a Dask array. The search adds about eight
    eigendecompositions, of 1,200 rows at most. Sparse input stays sparse.

    Parameters
    ----------
    kernel : {"auto", "rbf", "scaled", "root", "even", "energy", "linear", "scaled-linear"}
        The squared distance d in the kernel exp(−gamma·d). "rbf" is Euclidean, and "scaled" the
        same on standardized columns. "root" takes sign(x)·√|x| and gives rows length 1. "even" is
        one less the squared correlation of two rows. "energy" compares their log energy in bands
        of the covariance's spectrum. "linear" is gamma·xᵀz on centered columns, and
        "scaled-linear" on standardized ones. "auto" tries those that suit X; if `gamma` is given,
        "rbf".
    gamma : float or "auto"
        The kernel's inverse width.
    alpha : float or "auto"
        The L2 penalty, added to the kernel's diagonal. Larger values give a smoother model.
    balanced : bool
        Treat the classes as equally likely whatever their sizes, and average the predicted error
        over classes. Use it when a rare class matters as much as a common one.
    n_landmarks : int or "auto"
        The number of random rows in Nyström's approximation. "auto" fits exactly up to 8,000
        rows, and takes 2,000 landmarks above that or for a Dask array.
    random_state : int, Generator or None
        Seeds the rows that are sampled, and the permutation test.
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
    kernel_, gamma_, alpha_ : str, float, float
        The settings used.
    path_ : dict of arrays
        The "setting", "alpha" and leave-one-out "loss" of everything tried.
    support_ : array of int
        The rows that new ones are compared with: all of them, or the landmarks.
    dual_coef_, intercept_ : arrays of shape (n_support, n_classes) and (n_classes,)
        The regression's coefficients, before calibration.
    loo_rows_ : array of int
        The rows that were predicted while left out: all, or about 5,000 on landmarks.
    loo_targets_, loo_predictions_, loo_probabilities_ : arrays
        For those rows: the label, the class predicted, and the probability of each class.

    References
    ----------
    Suykens and Vandewalle (1999), "Least squares support vector machine classifiers".
    Liao and Couillet (2019), "A large dimensional analysis of least squares support vector
    machines".

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from rmtlearn.svm import LSSVMClassifier
    >>> X, y = load_digits(return_X_y=True)
    >>> model = LSSVMClassifier(random_state=0).fit(X[::6], y[::6])
    >>> low, high = model.predicted_error_interval_
    >>> low < 1 - model.score(X[1::6], y[1::6]) < high < 0.1
    True
    """

    def __init__(
        self,
        kernel: str = "auto",
        *,
        gamma: float | Literal["auto"] = "auto",
        alpha: float | Literal["auto"] = "auto",
        balanced: bool = False,
        n_landmarks: int | Literal["auto"] = "auto",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        super().__init__(
            kernel,
            gamma=gamma,
            alpha=alpha,
            n_landmarks=n_landmarks,
            random_state=random_state,
            verbose=verbose,
        )
        self.balanced = balanced

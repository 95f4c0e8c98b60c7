"""The hidden layer as a scikit-learn transformer."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.data.blocks import dense, gather, map_rows, sample_rows, take_rows
from rmtlearn._core.data.memory import require_memory
from rmtlearn._core.data.validation import (
    as_generator,
    check_choice,
    check_count,
    check_matrix,
    check_non_negative,
    check_positive,
)
from rmtlearn._core.models.activations import ActivationLike, get_activation
from rmtlearn._core.prepare.maps import Project
from rmtlearn._core.reporting.messages import caution, narrated, progress
from rmtlearn._core.reporting.summary import Summary, count_of
from rmtlearn._core.typing import Array, Matrix, Seed
from rmtlearn.neural_network._random_features.layer import WEIGHT_LAWS, Layer
from rmtlearn.neural_network._random_features.shape import SAMPLE_ROWS, ScaledRows, Shape
from rmtlearn.theory.random_features import expected_kernel


@dataclass(frozen=True)
class DrawnLayer:
    """The layer, and the axes along which its weights were drawn, if they follow the data."""

    layer: Layer
    shape: Shape | None


class RandomFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Map each row x to σ(wᵀx + b)/√N, for N random neurons (w, b).

    The rows are centered, and w is drawn from N(0, C^power), C being the covariance of the data. So
    the neurons look where the data vary, which makes a given width go much further, and uses no
    labels. The inner products of the features tend to `kernel` as N grows.

    Fitting decomposes the covariance of at most m = 2,000 rows, in O(m·p·min(m, p) + m·p·N) time,
    and keeps p·N weights. Transforming costs O(p·N) a row. Sparse matrices, memory maps and Dask
    arrays are read by blocks, and a Dask array is transformed lazily.

    Parameters
    ----------
    n_components : int
        The number of neurons, N.
    activation : str, tuple or callable
        σ: any that `theory.random_features.expected_kernel` takes. "fourier" approximates a
        Gaussian kernel.
    scale : float
        The standard deviation of wᵀx over the rows and neurons. Larger is less linear.
    power : float or None
        0 treats all directions in which the sample varies alike, and 1 favors the leading ones.
        None gives the textbook layer: independent weights of standard deviation `scale`, applied
        to the rows as they are.
    bias : float
        The standard deviation of b.
    standardize : bool
        Whether to give each column variance 1 first, as columns in different units need. It needs
        a `power`.
    weights : {"gaussian", "rademacher", "uniform"}
        The law of the independent draws: along each principal axis, or, if `power` is None, each
        column.
    random_state : int, Generator or RandomState, optional
        The seed of the sample and the neurons.
    verbose : bool
        Whether to name each step on standard error.

    Attributes
    ----------
    weights_ : array of shape (n_features, n_components)
        The vectors w.
    offsets_ : array of shape (n_components,)
        The numbers b, with the phases of "fourier".
    mean_ : array of shape (n_features,)
        What is taken from each row first.

    See Also
    --------
    RandomFeatureClassifier, RandomFeatureRegressor : Choose these settings, and fit a readout.

    Examples
    --------
    >>> import numpy as np
    >>> from rmtlearn.neural_network import RandomFeatures
    >>> X = np.random.default_rng(0).standard_normal((50, 10))
    >>> layer = RandomFeatures(5000, activation="erf", random_state=0).fit(X)
    >>> features = layer.transform(X)
    >>> bool(np.abs(features @ features.T - layer.kernel(X)).max() < 0.05)
    True
    """

    def __init__(
        self,
        n_components: int = 1000,
        *,
        activation: ActivationLike = "fourier",
        scale: float = 1.0,
        power: float | None = 0.5,
        bias: float = 1.0,
        standardize: bool = False,
        weights: str = "gaussian",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.activation = activation
        self.scale = scale
        self.power = power
        self.bias = bias
        self.standardize = standardize
        self.weights = weights
        self.random_state = random_state
        self.verbose = verbose

    @narrated
    def fit(self, X: Matrix, y: Any = None) -> Self:
        """Find the principal axes of X, and draw the neurons. `y` is ignored."""
        self._check_settings()
        X = check_matrix(self, X, fitting=True, sparse=True, lazy=True)
        rng, shape = as_generator(self.random_state), None
        if self.power is not None:
            progress("Finding the directions in which the rows vary")
            sample = take_rows(X, sample_rows(X.shape[0], SAMPLE_ROWS, rng))
            shape = Shape.of(ScaledRows.of(sample, standardize=self.standardize))
        return self._draw(shape, X.shape, rng)

    def transform(self, X: Matrix) -> Matrix:
        """Return the features, of shape (n_samples, n_components)."""
        X = check_matrix(self, X, fitting=False, sparse=True, lazy=True)
        return map_rows(self._predictor.layer, X, width=self._predictor.layer.width)

    def kernel(self, X: Matrix, Z: Matrix | None = None) -> Array:
        """Return the inner products of the features of X and Z (by default X) at infinite width.

        It is the kernel of Gaussian weights. The other laws come close to it unless a few axes
        carry the norm of a row.
        """
        rows, others = self._stretched(X), None if Z is None else self._stretched(Z)
        return expected_kernel(rows, others, activation=self.activation, bias=self.bias)

    def summary(self) -> Summary:
        """Say how the neurons were drawn."""
        check_is_fitted(self)
        name = get_activation(self.activation).name
        verdict = (
            f"Each row of {count_of(self.n_features_in_, 'column')} becomes "
            f"{count_of(self._n_features_out, 'random feature')}, with the {name} activation."
        )
        law = "The weights are independent, and take no account of the data."
        if self._predictor.shape is not None:
            directions = count_of(len(self._predictor.shape.variances), "direction")
            law = f"The weights lie along the {directions} in which the rows vary."
        facts = {"n_samples": self._n_samples, "n_features": self.n_features_in_}
        settings = {"n_components": self._predictor.layer.width, "activation": name}
        return Summary(verdict, [law], self._cautions, facts | settings)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @property
    def _n_features_out(self) -> int:
        return self._predictor.layer.width

    def _check_settings(self) -> None:
        check_count("n_components", self.n_components)
        get_activation(self.activation)
        check_positive("scale", self.scale)
        check_non_negative("bias", self.bias)
        check_choice("standardize", self.standardize, [True, False])
        check_choice("weights", self.weights, WEIGHT_LAWS)
        if self.power is not None:
            check_non_negative("power", self.power)
        elif self.standardize:
            raise ValueError("power=None takes the rows as they are, so it cannot standardize.")

    def _draw(self, shape: Shape | None, size: tuple[int, int], rng: np.random.Generator) -> Self:
        """Set every fitted attribute. The supervised models share one `shape` between layers."""
        self._n_samples, self.n_features_in_ = size
        p, width, activation = size[1], self.n_components, get_activation(self.activation)
        require_memory(8 * p * width, f"{p:,} × {width:,} weights", "Use fewer components.")
        draw = WEIGHT_LAWS[self.weights]
        if shape is None:
            self.mean_, self.weights_ = np.zeros(p), self.scale * draw(rng, (p, width))
        else:
            if not len(shape.variances):
                caution("All rows are the same, so nothing can be learned from them.")
            spreads = self.scale * shape.spreads(self.power or 0)
            self.mean_ = shape.mean
            self.weights_ = shape.to_columns(spreads[:, None] * draw(rng, (len(spreads), width)))
        self.offsets_ = self.bias * rng.standard_normal(width) + activation.phases(width, rng)
        layer = Layer(Project(self.weights_, self.mean_, self.offsets_), self.activation)
        self._predictor = DrawnLayer(layer, shape and replace(shape, coordinates=np.empty(0)))
        self._cautions = ()
        return self

    def _stretched(self, X: Matrix) -> Array:
        """Rows on which standard normal weights act as the layer's weights do on X."""
        X = check_matrix(self, X, fitting=False, sparse=True, lazy=True)
        if (shape := self._predictor.shape) is None:
            return self.scale * dense(gather(X))
        axes = shape.to_columns(np.diag(self.scale * shape.spreads(self.power or 0)))
        return gather(map_rows(Project(axes, self.mean_), X))

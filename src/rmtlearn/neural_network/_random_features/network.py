"""What the classifier and the regressor share: the search, the learning curve, the summary."""

from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from rmtlearn._core.assess.left_out import LeftOut
from rmtlearn._core.assess.permutation import permutation_p_value
from rmtlearn._core.assess.supervised import Learned, SupervisedModel, TuningPath
from rmtlearn._core.assess.wording import Description
from rmtlearn._core.data.blocks import sample_rows
from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.data.validation import (
    check_choice,
    check_count,
    check_non_negative,
    check_positive,
)
from rmtlearn._core.models.activations import ActivationLike, get_activation
from rmtlearn._core.prepare.maps import Chain, Project
from rmtlearn._core.reporting.messages import progress
from rmtlearn._core.ridge.path import RidgePath
from rmtlearn._core.sizes import TESTED_ROWS
from rmtlearn._core.typing import Seed
from rmtlearn.neural_network._random_features.describe import WIDTH_FACTORS, describe
from rmtlearn.neural_network._random_features.readout import Readout, fit_readout, is_streamed
from rmtlearn.neural_network._random_features.screen import Sample, Setting, screen_settings
from rmtlearn.neural_network._random_features.transformer import RandomFeatures
from rmtlearn.theory.random_features import LearningCurve, learning_curve

# The permutation test needs kernels that were chosen without the targets.
_TESTED_SETTINGS = (Setting("linear", 1.0, 0.0), Setting("fourier", 1.0, 0.5))


class Network(SupervisedModel):
    """A hidden layer chosen by theory, and a ridge readout."""

    _min_rows = 4
    _sample: Sample
    _curves: dict[float | str, LearningCurve]

    def __init__(
        self,
        n_components: int = 1000,
        *,
        activation: ActivationLike = "auto",
        scale: float | Literal["auto"] = "auto",
        power: float | Literal["auto"] = "auto",
        standardize: bool | Literal["auto"] = "auto",
        alpha: float | Literal["auto"] = "auto",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.activation = activation
        self.scale = scale
        self.power = power
        self.standardize = standardize
        self.alpha = alpha
        self.random_state = random_state
        self.verbose = verbose

    def learning_curve(
        self, widths: ArrayLike | None = None, *, alpha: float | Literal["auto"] = "auto"
    ) -> LearningCurve:
        """Predict the error of the same kind of network at other widths, without fitting any.

        It costs one eigendecomposition, of the 2,000 training rows at most that the model kept. If
        there were more, the curve is that of a network trained on those rows alone: its errors are
        higher than the model's, and it tends to understate what more neurons would gain. It
        takes no account of `sample_weight`.

        Parameters
        ----------
        widths : array, optional
            Numbers of neurons; by default from 1/16 to 16 times `n_components`, and infinity.
        alpha : "auto" or float
            The ridge; "auto" tunes it at each width.

        Returns
        -------
        theory.random_features.LearningCurve
        """
        check_is_fitted(self)
        if not hasattr(self, "_sample"):
            raise ValueError(
                "A learning curve needs training rows, which a model file does not hold."
            )
        if widths is None:  # kept, since the summary and the plot both ask for it
            if alpha not in self._curves:
                widths = np.unique(np.ceil(self.coef_.shape[1] * WIDTH_FACTORS))
                self._curves[alpha] = self.learning_curve(widths, alpha=alpha)
            return self._curves[alpha]
        return learning_curve(
            self._sample.kernel(Setting(self.activation_, self.scale_, self.power_)),
            self._sample.truth.targets,
            widths=widths,
            alpha=alpha,
            groups=self._sample.truth.groups,
            classes=is_classifier(self),
        )

    def _check_settings(self) -> None:
        check_count("n_components", self.n_components)
        if self.activation != "auto":
            get_activation(self.activation)
        check_positive("scale", self.scale, auto=True)
        if self.power != "auto":
            check_non_negative("power", self.power)
        check_choice("standardize", self.standardize, ["auto", True, False])
        check_positive("alpha", self.alpha, auto=True)

    def _learn(self, data: FitData, rng: np.random.Generator) -> Learned:
        """Fit the screen's leaders and keep the better."""
        sample = self._sample = Sample.of(data, self.standardize, rng)
        screen = screen_settings(sample, self.n_components, self.activation, self.scale, self.power)
        layers = {setting: self._draw(setting, data.X.shape, rng) for setting in screen.leaders}
        if len(layers) > 1 and is_streamed(len(data), self.n_components):
            # Tall data are read once: the leaders compete on the sample.
            best = _best(self._fit_each(layers, data.take(sample.rows), rng))
            layers = {best: layers[best]}
        fits = self._fit_each(layers, data, rng)
        readout = fits[best := _best(fits)]
        self.screen_ = {str(setting): error for setting, error in screen.errors.items()}
        self._keep(best, layers[best], readout)
        self.alpha_ = readout.trials.alpha * data.weight_unit
        self.path_ = _tuning_path(fits, data.weight_unit)
        rivals = [scores for fit in fits.values() for scores in fit.trials.scores]
        truth, p_value = data.labels_of(readout.rows), partial(self._p_value, rng)
        left_out = LeftOut(readout.rows, truth, readout.scores, p_value, rivals, readout.run_scores)
        head = Project(readout.coef, offset=readout.intercept)
        return Learned(Chain.of(self.features_._predictor.layer, head), self.n_components, left_out)

    def _fit_each(
        self, layers: dict[Setting, RandomFeatures], data: FitData, rng: np.random.Generator
    ) -> dict[Setting, Readout]:
        fits, alpha = {}, None if self.alpha == "auto" else self.alpha / data.weight_unit
        for setting, layer in layers.items():
            progress(f"Fitting {len(data):,} rows with {setting}")
            fits[setting] = fit_readout(layer._predictor.layer, data, alpha, rng)
        return fits

    def _draw(
        self, setting: Setting, size: tuple[int, int], rng: np.random.Generator
    ) -> RandomFeatures:
        layer = RandomFeatures(
            self.n_components, **vars(setting), standardize=self._sample.standardized
        )
        if hasattr(self, "feature_names_in_") and len(self.feature_names_in_) == size[1]:
            layer.feature_names_in_ = self.feature_names_in_
        return layer._draw(self._sample.shape, size, rng)

    def _keep(self, setting: Setting, layer: RandomFeatures, readout: Readout) -> None:
        self.activation_, self.scale_, self.power_ = vars(setting).values()
        self.features_, self.standardize_ = layer, layer.standardize
        self.coef_, self.intercept_ = readout.coef.T, readout.intercept
        self._curves = {}

    def _p_value(self, rng: np.random.Generator) -> float:
        subset = sample_rows(len(self._sample.rows), TESTED_ROWS, rng)
        paths = (RidgePath.of_kernel(self._sample.kernel(s, subset)) for s in _TESTED_SETTINGS)
        truth = self._sample.truth.labels_of(subset)
        return permutation_p_value(paths, truth.targets, rng, truth.groups)

    def _description(self) -> Description:
        return describe(self, self.learning_curve())


def _best(fits: dict[Setting, Readout]) -> Setting:
    return min(fits, key=lambda setting: fits[setting].trials.losses.min())


def _tuning_path(fits: dict[Setting, Readout], weight_unit: float) -> TuningPath:
    trials = [fit.trials for fit in fits.values()]
    return TuningPath(
        setting=np.repeat(list(map(str, fits)), [len(each.alphas) for each in trials]),
        alpha=weight_unit * np.concatenate([each.alphas for each in trials]),
        loss=np.concatenate([each.losses for each in trials]),
    )

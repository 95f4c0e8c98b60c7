import numpy as np
import pytest
from scipy import optimize

from rmtlearn._core.models.losses import MARGIN_LOSSES, Hinge, Huber, get_loss

POINTS = np.array([-6.0, -1.3, 0.0, 0.4, 0.9, 1.2, 5.0])
every_loss = pytest.mark.parametrize(
    "loss", [*MARGIN_LOSSES.values(), Hinge().smoothed, Huber(1.0), Huber(np.inf)], ids=repr
)


@every_loss
def test_derivatives_match_finite_differences(loss):
    for function, derivative in [(loss.value, loss.derivative), (loss.derivative, loss.curvature)]:
        slope = (function(POINTS + 1e-6) - function(POINTS - 1e-6)) / 2e-6
        np.testing.assert_allclose(derivative(POINTS), slope, rtol=1e-6, atol=1e-7)


@every_loss
@pytest.mark.parametrize("step", [0.05, 30.0])
def test_prox_minimizes_its_objective(loss, step):
    def minimizer(point):
        return optimize.minimize_scalar(
            lambda t: step * loss.value(np.float64(t)) + (t - point) ** 2 / 2, tol=1e-12
        ).x

    np.testing.assert_allclose(loss.prox(POINTS, step), list(map(minimizer, POINTS)), atol=1e-6)


@every_loss
def test_float32_is_kept_and_wild_margins_stay_finite(loss):
    margins = np.array([-1e4, 0, 1e4], dtype=np.float32)
    for result in [loss.value(margins), loss.derivative(margins), loss.curvature(margins)]:
        assert result.dtype == np.float32
        assert np.isfinite(result).all()


def test_smoothed_hinge_is_close_to_the_hinge():
    gap = Hinge().smoothed.value(POINTS) - Hinge().value(POINTS)
    assert gap.min() >= 0
    assert gap.max() <= np.log(2) / 10


def test_unknown_loss_is_refused():
    with pytest.raises(ValueError, match="loss must be one of 'square'"):
        get_loss("zero_one")

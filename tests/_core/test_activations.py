import pickle

import numpy as np
import pytest

from rmtlearn._core.models.activations import ACTIVATIONS, get_activation

ROWS = np.array([[0.9, -0.3, 0.5], [0.4, 0.8, 1.1], [0.0, 0.0, 0.0]])
ALL = [*ACTIVATIONS, ("leaky_relu", 1.5), ("quadratic", -0.5, 0.3, 1), np.tanh]


@pytest.mark.parametrize("name", ALL, ids=str)
def test_kernel_is_the_mean_over_many_neurons(name):
    rng = np.random.default_rng(0)
    activation = pickle.loads(pickle.dumps(get_activation(name)))
    inputs = ROWS @ rng.standard_normal((3, 200_000)) + activation.phases(200_000, rng)
    features = activation.function(inputs)
    products = features[:, None] * features
    noise = products.std(axis=-1) / np.sqrt(products.shape[-1])
    assert (abs(activation.gram(ROWS @ ROWS.T) - products.mean(axis=-1)) <= 4 * noise + 1e-12).all()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("linear", 0.67),
        ("relu", 0.4334),
        ("abs", 1.0635),
        ("leaky_relu", 0.4114),
        ("sign", 0.2905),
        ("step", 0.3226),
        (("quadratic", -0.5, 0.3, 1), 0.2826),
        ("quadratic", 3.2093),
        ("cos", 0.2540),
        ("sin", 0.1486),
        ("erf", 0.2136),
        ("gaussian", 0.4075),
        ("fourier", 0.2013),
    ],
)
def test_known_values(name, expected):
    assert get_activation(name).kernel(0.67, 1.15, 2.01) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("name", "tolerance"), [("erf", 1e-7), ("relu", 5e-4), ("sign", 0.08)])
def test_hermite_series_meets_the_closed_form(name, tolerance):
    X = np.random.default_rng(0).standard_normal((30, 50)) / np.sqrt(50)
    series = get_activation(ACTIVATIONS[name].function).gram(X @ X.T)
    np.testing.assert_allclose(series, ACTIVATIONS[name].gram(X @ X.T), atol=tolerance)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_long_rows_do_not_overflow_and_float32_is_kept(name):
    X = 100 * ROWS.astype(np.float32)
    kernel, features = ACTIVATIONS[name].gram(X @ X.T), ACTIVATIONS[name].function(X)
    assert np.isfinite(kernel).all()
    assert kernel.dtype == features.dtype == np.float32


@pytest.mark.parametrize("name", ["softplus", ("relu", 1), ("quadratic", 1), 3])
def test_unknown_activation_is_refused(name):
    with pytest.raises(ValueError, match="activation must be one of"):
        get_activation(name)

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from scipy import linalg, sparse
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from rmtlearn import TrustWarning
from rmtlearn.neural_network import RandomFeatures


def rows(n, p):
    return np.random.default_rng(0).standard_normal((n, p)) * np.linspace(0.2, 2, p) + 3


@parametrize_with_checks([RandomFeatures(20), RandomFeatures(20, power=None)])
@pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("shape", [(40, 12), (12, 40)])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"activation": "relu", "scale": 0.7, "power": 1, "bias": 0.5},
        {"activation": np.tanh, "standardize": True},
        {"activation": "linear", "scale": 0.5, "weights": "uniform"},
        {"activation": "erf", "power": None, "scale": 0.1, "weights": "rademacher"},
    ],
)
def test_inner_products_of_many_features_are_the_kernel(shape, settings):
    X = rows(*shape)
    layer = RandomFeatures(20_000, random_state=0, **settings).fit(X[3:])
    features = layer.transform(X)
    np.testing.assert_allclose(features @ features.T, layer.kernel(X), atol=0.04)
    np.testing.assert_allclose(layer.kernel(X[:3], X), layer.kernel(X)[:3], atol=1e-9)


@pytest.mark.parametrize("shape", [(40, 12), (12, 40)])
@pytest.mark.parametrize("power", [0.5, 1])
def test_weights_have_a_power_of_the_covariance(shape, power):
    X = rows(*shape)
    centered, covariance = X - X.mean(axis=0), np.cov(X.T, bias=True)
    metric = linalg.fractional_matrix_power(covariance, power).real
    expected = 4 * centered @ metric @ centered.T / np.trace(metric @ covariance)
    layer = RandomFeatures(5, activation="linear", scale=2, power=power, bias=0).fit(X)
    np.testing.assert_allclose(layer.kernel(X), expected, atol=1e-6)


def test_textbook_fourier_features_give_the_gaussian_kernel():
    X = rows(10, 3)
    kernel = RandomFeatures(5, scale=0.5, power=None).fit(X).kernel(X)
    np.testing.assert_allclose(2 * kernel, rbf_kernel(X, gamma=0.125))


@pytest.mark.parametrize("shape", [(60, 12), (12, 60)])
def test_every_container_and_unit_gives_the_same_features(shape):
    X = rows(*shape) * (np.random.default_rng(1).random(shape) < 0.3)
    layer = RandomFeatures(30, random_state=0)
    expected = layer.fit_transform(X)
    for same in [sparse.csr_array(X), sparse.coo_matrix(X), 1e-200 * X, 1e200 * X, X + 1e5]:
        np.testing.assert_allclose(layer.fit_transform(same), expected, atol=1e-6)
    lazy = layer.fit_transform(da.from_array(X, chunks=(7, 5)))
    assert isinstance(lazy, da.Array)
    np.testing.assert_allclose(lazy.compute(), expected, atol=1e-9)


def test_standardizing_removes_the_unit_of_each_column():
    X, layer = rows(50, 4), RandomFeatures(30, standardize=True, random_state=0)
    np.testing.assert_allclose(
        layer.fit_transform(X * [1e-6, 1, 50, 1e6]), layer.fit_transform(X), atol=1e-9
    )


def test_pipeline_with_data_frames():
    X = pd.DataFrame(rows(200, 3), columns=list("abc"))
    pipeline = make_pipeline(RandomFeatures(50, random_state=0), Ridge(1e-3))
    pipeline.set_output(transform="pandas").fit(X[:150], np.sin(X.c[:150]))
    assert pipeline.score(X[150:], np.sin(X.c[150:])) > 0.9
    assert pipeline[0].transform(X).columns[-1] == "randomfeatures49"
    assert "3 columns becomes 50 random features" in str(pipeline[0].summary())


def test_constant_rows_give_constant_features_and_a_caution():
    with pytest.warns(TrustWarning, match="All rows are the same"):
        layer = RandomFeatures(5).fit(np.full((6, 3), 0.1))
    assert not np.ptp(layer.transform(rows(4, 3)), axis=0).any()


@pytest.mark.parametrize(
    "settings",
    [
        {"n_components": 0},
        {"activation": "softplus"},
        {"scale": 0},
        {"power": -1},
        {"bias": np.nan},
        {"weights": "cauchy"},
        {"standardize": True, "power": None},
    ],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        RandomFeatures(**settings).fit(rows(5, 2))


def test_weights_that_cannot_fit_in_memory_are_refused():
    with pytest.raises(MemoryError, match="fewer components"):
        RandomFeatures(10**13).fit(rows(5, 2))

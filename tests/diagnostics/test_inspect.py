import json
from importlib import import_module

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

from rmtlearn.datasets import make_correlated_noise, make_spiked
from rmtlearn.diagnostics import inspect

PACKAGES = ["cluster", "covariance", "decomposition", "linear_model", "svm"]


@pytest.mark.parametrize(
    ("shape", "regime"),
    [((2000, 10), "classical"), ((90, 90), "proportional"), ((30, 900), "wide")],
)
def test_gaussian_noise_is_plain_in_every_regime(shape, regime):
    found = inspect(np.random.default_rng(0).standard_normal(shape))
    assert (found.regime, found.n_components, found.heavy_tailed) == (regime, 0, False)
    assert found.distance_excess == pytest.approx(1, abs=0.15)
    assert found.effective_dimension == pytest.approx(shape[1], rel=0.15)
    assert found.law_distance < 2 / min(shape)
    assert "cluster" not in found.suggestions


def test_the_figures_match_their_definitions():
    population = np.arange(1, 81) ** -0.7
    X, _ = make_correlated_noise(300, population, random_state=0)
    found, squares = inspect(X), pdist(X, "sqeuclidean")
    true_dimension = population.sum() ** 2 / np.sum(population**2)
    assert found.effective_dimension == pytest.approx(true_dimension, rel=0.08)
    gaussian = np.sqrt(2 / found.effective_dimension)
    assert found.distance_excess == pytest.approx(stats.variation(squares) / gaussian)
    assert found.kurtosis == pytest.approx(np.median(stats.kurtosis(X, fisher=False)))
    assert found.law_distance > 0.05


def test_rows_of_very_different_sizes_call_for_a_robust_estimator():
    found = inspect(make_spiked(row_spread=0.5, random_state=0)[0])
    assert found.distance_excess > 1.5
    assert found.suggestions["covariance"] == "RobustCovariance"
    assert "scale the rows" in " ".join(found.summary().details)


@pytest.mark.parametrize(
    "X", [make_spiked(row_spread=1, random_state=0)[0], make_spiked(random_state=0)[0]]
)
def test_every_suggestion_is_an_estimator_of_the_library(X):
    known = {name for package in PACKAGES for name in import_module(f"rmtlearn.{package}").__all__}
    assert set(inspect(X).suggestions.values()) <= known


def test_it_prints_as_its_summary():
    found = inspect(make_spiked(random_state=0)[0])
    assert str(found) == str(found.summary())
    assert "3 components" in found._repr_html_()
    facts = json.loads(json.dumps(found.to_dict()))
    assert (facts["n_samples"], facts["n_features"], facts["n_components"]) == (200, 100, 3)


@pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
@pytest.mark.parametrize(
    ("name", "dimension", "excess"),
    [("mnist", 30.9, 1.06), ("golub_leukemia", 20.2, 1.37), ("news_pcmac", 4.2, 7.89)],
)
def test_real_data_give_their_known_figures(real_data, name, dimension, excess):
    found = inspect(np.load(real_data / f"{name}.npz")["X"][:300])
    assert found.effective_dimension == pytest.approx(dimension, abs=0.05)
    assert found.distance_excess == pytest.approx(excess, abs=0.005)

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.linalg import toeplitz
from sklearn.base import clone

from rmtlearn import TrustWarning
from rmtlearn.covariance import NonlinearShrinkage, RobustCovariance
from rmtlearn.datasets import make_elliptical

both = pytest.mark.parametrize("model", [NonlinearShrinkage(), RobustCovariance()], ids=repr)
every_method = pytest.mark.parametrize(
    "model",
    [NonlinearShrinkage(), *map(RobustCovariance, ["auto", "huber", "tyler", "regularized_tyler"])],
    ids=repr,
)


def draw(n_samples, covariance, seed=0):
    return make_elliptical(n_samples, covariance, random_state=seed)[0]


def banded(n_features):
    return toeplitz(0.8 ** np.arange(n_features))


def with_holes(X, share):
    return np.where(np.random.default_rng(1).random(X.shape) < share, np.nan, X)


def error(estimate, truth):
    return np.sum((estimate - truth) ** 2) / np.sum(truth**2)


@both
@pytest.mark.parametrize("shape", [(200, 10), (40, 40), (30, 90)])
def test_a_table_with_no_complete_column_gives_one_valid_matrix(model, shape):
    X = with_holes(draw(shape[0], banded(shape[1])) * np.geomspace(1e-3, 1e3, shape[1]), 0.2)
    X[0] = np.nan
    before, first, second = X.copy(), clone(model).fit(X), clone(model).fit(sparse.csr_array(X))
    np.linalg.cholesky(first.covariance_)
    assert_array_equal(first.covariance_, second.covariance_)
    assert_array_equal(X, before)
    assert_allclose(first.covariance_.diagonal() ** 0.5, np.nanstd(X, axis=0, ddof=1), rtol=0.1)
    assert first.summary().facts["n_missing"] == np.isnan(X[1:]).sum()


@every_method
def test_correlations_are_not_diluted_by_the_filling(model):
    X = with_holes(draw(1000, banded(6)), 0.3)
    assert error(clone(model).fit(X).covariance_, banded(6)) < 0.01


@pytest.mark.parametrize("shape", [(80, 160), (300, 30)])
def test_the_score_is_still_predicted(shape):
    train, test = np.split(draw(shape[0] + 1000, banded(shape[1])), [shape[0]])
    model = NonlinearShrinkage().fit(with_holes(train, 0.2))
    assert model.predicted_score_ == pytest.approx(model.score(test), rel=0.04)


@both
def test_late_listings_and_delistings_do_not_attract_the_portfolio(model):
    rng = np.random.default_rng(0)
    betas = rng.uniform(0.5, 1.5, 30)
    truth = np.outer(betas, betas) + np.diag(rng.uniform(0.5, 3, 30))
    X = draw(600, truth)
    ragged = X.copy()
    ragged[:400, :6] = ragged[300:, 6:9] = np.nan
    mixes = [clone(model).fit(rows).solve(np.ones(30)) for rows in (X, ragged)]
    whole, inferred = (np.sqrt(mix @ truth @ mix) / mix.sum() for mix in mixes)
    assert inferred < 1.03 * whole


def test_a_wild_cell_does_not_spread_through_the_filling():
    X = with_holes(draw(200, banded(10)), 0.2)
    X[4, 2] = 1e8
    model = RobustCovariance().fit(X)
    assert not model.support_[4]
    assert error(model.covariance_, banded(10)) < 0.06


@both
def test_columns_with_too_few_rows_are_named(model):
    frame = pd.DataFrame(draw(100, banded(4)), columns=["a", "b", "c", "new"])
    frame.loc[:94, "new"] = np.nan
    with pytest.warns(TrustWarning, match=r"column new \(5 rows\) has under 20"):
        clone(model).fit(frame)
    frame.loc[:98, "new"] = np.nan
    with pytest.raises(ValueError, match=r"column new \(1 row\) has fewer"):
        clone(model).fit(frame)
    with pytest.raises(ValueError, match="infinity"):
        clone(model).fit(frame.fillna(np.inf))


@both
@pytest.mark.parametrize("shape", [(40, 8), (8, 12)])
def test_rows_with_nan_are_scored_on_the_cells_that_they_have(model, shape):
    model = clone(model).fit(draw(shape[0], banded(shape[1])) * np.arange(1, shape[1] + 1))
    new, distances, densities = with_holes(draw(9, banded(shape[1]), seed=1), 0.2), [], []
    for row in new:
        seen = ~np.isnan(row)
        block, centered = model.covariance_[np.ix_(seen, seen)], (row - model.location_)[seen]
        distances.append(centered @ np.linalg.solve(block, centered))
        densities.append(stats.multivariate_normal(cov=block).logpdf(centered))
    assert_allclose(model.mahalanobis(new), distances)
    assert model.score(new) == pytest.approx(np.mean(densities))


@every_method
def test_equal_weights_change_nothing_and_a_zero_drops_its_row(model):
    X, weights = draw(60, banded(8)), np.repeat([0, 3.0], [10, 50])
    weighted = clone(model).fit(X, sample_weight=weights)
    assert_allclose(weighted.covariance_, clone(model).fit(X[10:]).covariance_)
    if isinstance(model, RobustCovariance):
        assert not weighted.weights_[:10].any()
        assert weighted.summary().facts["n_set_aside"] == np.sum(~weighted.support_[10:])


@every_method
def test_a_half_life_follows_the_latest_rows(model):
    X = np.vstack([draw(2700, np.ones(5), seed=1), draw(300, 25 * banded(5))])
    X[2000:2700] = draw(700, 25 * banded(5), seed=2)
    fitted = clone(model).set_params(half_life=150).fit(X)
    assert error(fitted.covariance_, 25 * banded(5)) < 0.04
    assert fitted.n_effective_samples_ == pytest.approx(2 * 150 / np.log(2), rel=0.01)
    by_hand = clone(model).fit(X, sample_weight=0.5 ** (np.arange(3000)[::-1] / 150))
    assert_allclose(fitted.covariance_, by_hand.covariance_)


def test_with_many_rows_it_is_the_weighted_sample_covariance():
    X, weights = draw(8000, banded(4)), np.repeat([1.0, 5], 4000)
    X[4000:] *= [1, -2, 3, 1]
    for rows in (X, da.from_array(X, (3000, 4))):
        model = NonlinearShrinkage().fit(rows, sample_weight=weights)
        assert_allclose(model.covariance_, np.cov(X.T, aweights=weights), rtol=0.03)


@pytest.mark.parametrize("shape", [(600, 60), (100, 150)])
def test_weighted_rows_are_shrunk_for_what_they_are_worth(shape):
    train, test = np.split(draw(shape[0] + 1000, banded(shape[1])), [shape[0]])
    model = NonlinearShrinkage(half_life=20).fit(train)
    peer = NonlinearShrinkage().fit(train[-round(model.n_effective_samples_) :])
    assert model.score(test) > 1.01 * peer.score(test)
    assert model.predicted_score_ == pytest.approx(model.score(test), rel=0.03)


@both
def test_bad_weights_name_their_cause(model):
    X = draw(30, banded(3))
    with pytest.raises(ValueError, match="half_life must be a positive"):
        clone(model).set_params(half_life=0).fit(X)
    with pytest.raises(ValueError, match="at least 0"):
        clone(model).fit(X, sample_weight=np.arange(30) - 1)
    with pytest.warns(TrustWarning, match="so uneven"):
        clone(model).set_params(half_life=1).fit(X)

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.linalg import toeplitz
from sklearn.neighbors import LocalOutlierFactor

from rmtlearn import TrustWarning
from rmtlearn.covariance import OutlierDetector, _outlier_detector
from rmtlearn.datasets import make_elliptical


def draw(n_samples, n_features=50, seed=0, **options):
    covariance = toeplitz(0.7 ** np.arange(n_features))
    return make_elliptical(n_samples, covariance, random_state=seed, **options)[0]


def flagged(model, X):
    return np.mean(model.predict(X) == -1)


@pytest.mark.parametrize("tail_dof", [None, 3])
@pytest.mark.parametrize("n_features", [3, 99, 100, 101, 250])
def test_p_values_of_new_rows_are_uniform(n_features, tail_dof):
    p_values = []
    for rows in np.split(draw(12 * 250, n_features, tail_dof=tail_dof), 12):
        p_values.extend(OutlierDetector().fit(rows[:100]).p_values(rows[100:]))
    assert 0.03 < np.mean(np.array(p_values) <= 0.05) < 0.07
    assert stats.kstest(p_values, "uniform").statistic < 0.08


def test_a_chi_square_cut_on_the_sample_covariance_would_flag_nearly_every_new_row():
    train, test = np.split(draw(900, 200), [400])
    centered = test - train.mean(axis=0)
    distances = np.sum(centered @ np.linalg.inv(np.cov(train.T)) * centered, axis=1)
    assert np.mean(distances > stats.chi2(200).isf(0.05)) > 0.99
    assert flagged(OutlierDetector().fit(train), test) < 0.08


@pytest.mark.parametrize("significance", [0.01, 0.05, 0.3])
def test_old_rows_keep_their_left_out_distance_and_flags_follow_p_values(significance):
    X = draw(199)
    model = OutlierDetector(significance).fit(X)
    assert_allclose(-model.score_samples(X[::-1]), model.dist_[::-1])
    for rows in (X, draw(300, seed=1)):
        assert_array_equal(model.predict(rows) == -1, model.p_values(rows) <= significance)
    assert_allclose(-model.score_samples(X + 1e-6), model.dist_)


def test_it_sees_both_a_broken_relation_and_a_row_between_clusters():
    rng = np.random.default_rng(0)
    factors = rng.standard_normal((500, 5)) @ rng.standard_normal((5, 50))
    noise = rng.standard_normal((500, 50))
    train, broken = factors[:400] + 0.07 * noise[:400], factors[400:] + 0.2 * noise[400:]
    assert flagged(OutlierDetector().fit(train), broken) > 0.9
    assert flagged(LocalOutlierFactor(novelty=True, contamination=0.05).fit(train), broken) < 0.2
    clusters = noise[:400, :3] + np.repeat([[-8], [8]], 200, axis=0)
    assert flagged(OutlierDetector().fit(clusters), noise[400:, :3]) > 0.9


def test_gross_rows_neither_hide_each_other_nor_raise_the_threshold():
    X = draw(200)
    X[:20] = 5 + 0.1 * X[:20]
    model = OutlierDetector().fit(X)
    assert_array_equal(np.flatnonzero(~model.support_), np.arange(20))
    assert 0.02 < flagged(model, draw(1000, seed=1)) < 0.09
    assert model.summary().verdict.startswith("20 rows are far beyond")


@pytest.mark.parametrize("jitter", [0, 0.1])
def test_a_few_near_copies_do_not_explain_each_other(jitter):
    X = draw(600)
    X[:4] = 0.8 * (-1) ** np.arange(50) + jitter * X[:4]
    assert np.all(OutlierDetector().fit(X).p_values_[:4] < 0.02)


def test_trimming_uncovers_mild_outliers_that_are_alike():
    X = draw(300)
    X[:9] += 1.2 * (-1) ** np.arange(50) * np.linspace(0.2, 0.9, 50)
    plain, trimmed = (OutlierDetector(trim=trim).fit(X).dist_[:9].mean() for trim in (0, 0.3))
    assert trimmed > 1.1 * plain


def test_a_value_in_a_column_that_was_constant_counts():
    X = draw(101)
    X[:, 0] = np.append(np.zeros(100), 5)
    assert OutlierDetector().fit(X[:100]).predict(X[100:]) == -1


def test_a_row_that_is_common_is_not_an_outlier():
    X = draw(300, 3) + 6
    X[:100] = 0
    assert flagged(OutlierDetector().fit(X), X[:100]) == 0


def test_rows_beyond_the_reference_are_read_lazily(monkeypatch):
    monkeypatch.setattr(_outlier_detector, "_REFERENCE_ROWS", 100)
    X, new = np.split(draw(2000, 20), 2)
    model, lazy = OutlierDetector().fit(X), OutlierDetector().fit(da.from_array(X, (300, 7)))
    assert_allclose(lazy.dist_, model.dist_)
    assert 0.03 < flagged(model, new) < 0.07
    assert_array_equal(lazy.predict(da.from_array(new, 400)).compute(), model.predict(new))
    assert_allclose(lazy.p_values(da.from_array(new, 400)).compute(), model.p_values(new))


def test_a_level_too_low_for_the_rows_gets_a_caution():
    X = draw(30)
    X[0] *= 100
    with pytest.warns(TrustWarning, match="at least 100 rows"):
        model = OutlierDetector(0.01).fit(X)
    assert_array_equal(np.flatnonzero(model.predict(X) == -1), [0])


def test_the_summary_of_new_rows_says_whether_they_differ():
    model, new = OutlierDetector().fit(draw(200)), draw(200, seed=1)
    assert "no more than expected" in model.summary(new).details[0]
    assert model.summary(1.3 * new).facts["p_value"] < 1e-4


@pytest.mark.parametrize("settings", [{"significance": 0}, {"trim": 0.7}, {"trim": -0.1}])
def test_bad_settings_name_their_cause(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        OutlierDetector(**settings).fit(draw(30))


def test_the_reference_holds_both_of_two_kinds_of_row_that_alternate(monkeypatch):
    monkeypatch.setattr(_outlier_detector, "_REFERENCE_ROWS", 200)
    X = draw(400, 20)
    X[1::2] += 4
    odd = 1.8 * draw(200, 20, seed=1)
    assert flagged(OutlierDetector().fit(X), odd) > 0.8

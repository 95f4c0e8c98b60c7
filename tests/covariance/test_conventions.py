"""What all three estimators owe to scikit-learn, and to awkward data."""

import json
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.datasets import load_digits, load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from rmtlearn import TrustWarning
from rmtlearn.covariance import (
    NonlinearShrinkage,
    OutlierDetector,
    RiskForecaster,
    RobustCovariance,
)

pytestmark = pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")

ANY_RATIO = [
    NonlinearShrinkage(),
    NonlinearShrinkage(standardize=False),
    RobustCovariance(),
    RobustCovariance("regularized_tyler"),
]
COVARIANCES = ANY_RATIO + [RobustCovariance(name) for name in ("maronna", "huber", "tyler")]
DEFAULTS = [NonlinearShrinkage(), RobustCovariance(), OutlierDetector()]


def noise(n_samples, n_features, seed=0):
    return np.random.default_rng(seed).standard_normal((n_samples, n_features))


def changed(X, where, value):
    X[where] = value(X) if callable(value) else value
    return X


AWKWARD = {
    "constant column": lambda X: changed(X, np.s_[:, 3], 7.1),
    "duplicate column": lambda X: changed(X, np.s_[:, 3], lambda X: X[:, 0]),
    "collinear columns": lambda X: changed(X, np.s_[:, 3], lambda X: X[:, 0] - 2 * X[:, 1]),
    "duplicate rows": lambda X: np.vstack([X, X, X[:7]]),
    "mean of 1e8": lambda X: X + 1e8,
    "cell of 1e8": lambda X: changed(X, (4, 2), 1e8),
    "row of 1e8": lambda X: changed(X, 4, lambda X: 1e8 * X[4]),
    "float32": lambda X: X.astype(np.float32),
    "integers": lambda X: (20 * X).astype(np.int8),
    "tiny units": lambda X: 1e-30 * X,
    "one column": lambda X: X[:, :1],
}


def expected_failures(estimator):
    takes_complex = {"check_complex_data": "It estimates the covariance of complex rows."}
    return takes_complex if isinstance(estimator, RobustCovariance) else {}


@parametrize_with_checks(
    [*DEFAULTS, RobustCovariance("regularized_tyler"), RiskForecaster()],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def assert_usable(model, X):
    before = X.copy()
    model = clone(model).fit(X)
    for matrix in (model.covariance_, model.precision_):
        assert np.isfinite(matrix).all()
        assert np.array_equal(matrix, matrix.T)
        np.linalg.cholesky(matrix)
    assert np.isfinite(model.score(X))
    assert np.array_equal(X, before)
    json.dumps(model.summary().to_dict(), allow_nan=False)
    return model


@pytest.mark.parametrize("model", COVARIANCES, ids=repr)
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_tall_data_give_a_positive_definite_result(model, case):
    assert_usable(model, AWKWARD[case](noise(60, 30)))


@pytest.mark.parametrize("model", ANY_RATIO, ids=repr)
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_wide_data_give_a_positive_definite_result(model, case):
    assert_usable(model, AWKWARD[case](noise(30, 60)))


@pytest.mark.parametrize("shape", [(60, 30), (30, 60)])
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data_give_valid_p_values(case, shape):
    X = AWKWARD[case](noise(*shape))
    model = OutlierDetector().fit(X)
    assert np.all((model.p_values_ > 0) & (model.p_values_ <= 1))
    assert_allclose(model.p_values(X), model.p_values_)
    assert np.mean(model.predict(X) == -1) < 0.12
    assert "1e8" not in case or "mean" in case or not model.support_[4]


@pytest.mark.parametrize("model", ANY_RATIO, ids=repr)
@pytest.mark.parametrize("n_features", [79, 80, 81])
def test_nothing_collapses_where_columns_meet_rows(model, n_features):
    for seed in range(3):
        spectrum = np.linalg.eigvalsh(assert_usable(model, noise(80, n_features, seed)).covariance_)
        assert 0.7 < spectrum[0] <= spectrum[-1] < 1.4


@pytest.mark.parametrize("model", COVARIANCES, ids=repr)
def test_a_huge_mean_or_single_precision_changes_nothing(model):
    X = noise(60, 30)
    expected = clone(model).fit(X).covariance_
    for other in (X + 1e8, X.astype(np.float32)):
        assert_allclose(clone(model).fit(other).covariance_, expected, atol=1e-4)


@pytest.mark.parametrize("model", COVARIANCES, ids=repr)
def test_duplicate_rows_count_once_and_are_named(model):
    X = noise(60, 30)
    with pytest.warns(TrustWarning, match="67 rows repeat"):
        twice = clone(model).fit(AWKWARD["duplicate rows"](X))
    assert_allclose(twice.covariance_, clone(model).fit(X).covariance_)
    assert twice.summary().facts["n_samples"] == 127


@pytest.mark.parametrize("model", [m for m in COVARIANCES if "regular" not in repr(m)], ids=repr)
def test_collinear_columns_are_named(model):
    with pytest.warns(TrustWarning, match="30 columns that vary span only 29"):
        clone(model).fit(AWKWARD["collinear columns"](noise(60, 30)))


@pytest.mark.parametrize("model", DEFAULTS, ids=repr)
@pytest.mark.parametrize("shape", [(8, 4), (200, 2)])
def test_data_that_do_not_vary_are_refused(model, shape):
    with pytest.raises(ValueError, match="no column varies"):
        clone(model).fit(np.full(shape, 0.1))


@pytest.mark.parametrize("model", DEFAULTS[:2], ids=repr)
@pytest.mark.parametrize("shape", [(40, 15), (15, 40)])
def test_methods_agree_with_the_matrix(model, shape):
    scales, new = np.geomspace(0.1, 10, shape[1]), noise(7, shape[1], seed=1)
    model = clone(model).fit((noise(*shape) + noise(shape[0], 1, seed=2)) * scales + 3)
    inverse, centered = np.linalg.inv(model.covariance_), new - model.location_
    assert_allclose(model.get_precision(), inverse, atol=1e-9)
    assert_allclose(model.solve(new.T), inverse @ new.T)
    assert_allclose(model.solve(new[0]), inverse @ new[0])
    assert_allclose(model.mahalanobis(new), np.sum(centered @ inverse * centered, axis=1))
    density = stats.multivariate_normal(model.location_, model.covariance_)
    assert model.score(new) == pytest.approx(density.logpdf(new).mean())
    with pytest.raises(ValueError, match="one row for each"):
        model.solve(new)


@pytest.mark.parametrize("model", DEFAULTS[:2], ids=repr)
def test_very_wide_data_need_no_square_matrix(model):
    X = noise(8, 400_000)
    model = clone(model).fit(X[:6])
    assert model.solve(X[6]).shape == (400_000,)
    assert np.isfinite(model.score(X[6:]))
    with pytest.raises(MemoryError, match="400,000 × 400,000"):
        model.covariance_  # noqa: B018


@pytest.mark.parametrize("model", DEFAULTS[:2], ids=repr)
def test_linear_discriminant_analysis_matches_ledoit_wolf(model):
    X, y = load_digits(return_X_y=True)
    ours = LinearDiscriminantAnalysis("lsqr", covariance_estimator=clone(model))
    theirs = LinearDiscriminantAnalysis("lsqr", shrinkage="auto")
    scores = [lda.fit(X[::12], y[::12]).score(X[1::2], y[1::2]) for lda in (ours, theirs)]
    assert scores[0] > scores[1] - 0.015


@pytest.mark.parametrize("model", DEFAULTS, ids=repr)
def test_data_frames_sparse_input_pipelines_and_pickles(model):
    frame = pd.DataFrame(noise(40, 6), columns=list("abcdef"))
    with pytest.raises(NotFittedError):
        clone(model).summary()
    steps = make_pipeline(StandardScaler(), clone(model)).set_output(transform="pandas")
    fitted = pickle.loads(pickle.dumps(steps.fit(frame)))[-1]
    assert list(fitted.feature_names_in_) == list("abcdef")
    from_sparse = clone(model).fit(sparse.csr_array(steps[0].transform(frame).to_numpy()))
    assert str(from_sparse.summary()) == str(fitted.summary())


@pytest.mark.parametrize("model", DEFAULTS[:2], ids=repr)
@pytest.mark.parametrize("n_days", [30, 1000])
def test_prices_get_a_caution_but_returns_and_sorted_rows_do_not(model, n_days):
    returns = 0.01 * (noise(n_days, 12) + noise(n_days, 1, seed=1))
    with pytest.warns(TrustWarning, match="look like prices"):
        clone(model).fit(50 * np.cumprod(1 + returns, axis=0))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for X in (returns, 1 + returns, load_iris().data):
            clone(model).fit(X)


@pytest.mark.parametrize("model", ANY_RATIO, ids=repr)
@pytest.mark.parametrize("shape", [(40, 50), (40, 500), (300, 20)])
@pytest.mark.parametrize("interest", [0, 1e-3], ids=["constant", "nearly constant"])
def test_cash_among_stocks_gets_almost_no_variance(model, shape, interest):
    X = noise(*shape) + noise(shape[0], 1, seed=1)
    X[:, 0] *= interest
    variances = assert_usable(model, X).covariance_.diagonal()
    assert variances[0] < variances[1:].min() / 100


def test_a_constant_column_may_burst_if_others_like_it_have():
    X = np.hstack([noise(40, 30), np.zeros((40, 10)), 5 * np.eye(40, 10)])
    variances = NonlinearShrinkage().fit(X).covariance_.diagonal()
    assert variances[30:40].min() > variances[:30].min() / 20


@pytest.mark.parametrize("n_zero_rows", [30, 50, 80])
def test_a_heap_of_zero_rows_is_named_and_leaves_the_variances_near_the_samples(n_zero_rows):
    X = noise(200, 6)
    X[: 2 * n_zero_rows] = 0
    with pytest.warns(TrustWarning, match=f"{2 * n_zero_rows} of the 200 rows are identical"):
        model = RobustCovariance().fit(X)
    assert_allclose(model.covariance_.diagonal(), X.var(axis=0), rtol=0.4)
    with pytest.warns(TrustWarning, match="rows are identical"):
        RobustCovariance("regularized_tyler").fit(X)


def test_a_heap_of_nearly_zero_rows_gets_a_caution():
    X = noise(200, 6)
    X[:160] *= 1e-6
    with pytest.warns(TrustWarning, match="differ so much in size"):
        RobustCovariance().fit(X)

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse, stats
from sklearn import config_context
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.feature_data import GENE_TABLES, false_share_and_power, normal_scores, planted
from rmtlearn import TrustWarning
from rmtlearn.feature_selection import FeatureTest
from rmtlearn.feature_selection._significance import moderated

pytestmark = pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning", "ignore:No features were")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def with_factors(rng, n=60, p=1000, k=3):
    factors = rng.standard_normal((n, k))
    return factors @ rng.standard_normal((k, p)) / 2 + rng.standard_normal((n, p)), factors


def least_squares(column, *terms):
    """The last term's coefficient and p-value, on the rows that the column has."""
    present = ~np.isnan(column)
    design = np.column_stack([np.ones(len(column)), *terms])[present]
    coefficients = np.linalg.lstsq(design, column[present])[0]
    dof = present.sum() - np.linalg.matrix_rank(design)
    variance = np.sum((column[present] - design @ coefficients) ** 2) / dof
    error = np.sqrt(variance * np.linalg.pinv(design.T @ design)[-1, -1])
    return coefficients[-1], 2 * stats.t.sf(abs(coefficients[-1]) / error, dof)


@parametrize_with_checks([FeatureTest()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_a_narrow_table_gets_plain_t_tests_and_their_q_values(rng):
    X, y = rng.standard_normal((20, 30)), np.resize(["tumor", "normal"], 20)
    X[::2, :5] += 2
    test, expected = FeatureTest().fit(X, y), stats.ttest_ind(X[::2], X[1::2]).pvalue
    np.testing.assert_allclose(test.p_values_, expected, rtol=1e-4)
    np.testing.assert_allclose(test.q_values_, stats.false_discovery_control(expected), rtol=1e-4)
    np.testing.assert_allclose(test.effects_, X[::2].mean(axis=0) - X[1::2].mean(axis=0))
    np.testing.assert_array_equal(test.get_support(), test.q_values_ <= 0.1)
    assert "mean in 'tumor' less that in 'normal'" in test.summary().details[0]


def test_several_classes_get_an_f_test(rng):
    X, y = rng.standard_normal((90, 30)), np.arange(90) % 3
    X[y == 2, 0] += 2
    test, groups = FeatureTest().fit(X, y), [X[y == k] for k in range(3)]
    ratios = np.log(test.p_values_) / np.log(stats.f_oneway(*groups).pvalue)
    assert ratios.max() == pytest.approx(1) and ratios.min() > 0.85  # skew can only raise a p-value
    means = np.array([group.mean(axis=0) for group in groups])
    np.testing.assert_allclose(test.class_effects_, means - means.mean(axis=0), atol=1e-12)
    np.testing.assert_allclose(test.effects_, np.ptp(means, axis=0))


@pytest.mark.parametrize("empty", [0, 0.2])
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
def test_covariates_and_empty_cells_give_least_squares_on_each_column(rng, frame, empty):
    dose, age, site = np.linspace(0, 1, 80), rng.normal(50, 9, 80), rng.integers(1, 4, 80)
    X = rng.standard_normal((80, 12)) + (dose + age / 9 + (site == 2))[:, None]
    X[rng.random(X.shape) < empty] = np.nan
    sex = np.resize(["f", "m"], 80)
    test = FeatureTest().fit(X, dose, covariates=frame({"age": age, "site": site, "sex": sex}))
    terms = [age, site == 2, site == 3, sex == "f", dose]
    effects, p_values = np.transpose([least_squares(column, *terms) for column in X.T])
    np.testing.assert_allclose(test.effects_, effects, rtol=1e-6)
    np.testing.assert_allclose(np.log(test.p_values_), np.log(p_values), rtol=0.05)
    assert "'age' (as a number), 'site' (3 levels), 'sex' (2 levels)" in test.summary().details[-1]


def test_an_empty_covariate_keeps_its_row(rng):
    X, y, age = rng.standard_normal((40, 5)), np.arange(40) % 2, rng.normal(50, 9, 40)
    age[:4] = np.nan
    effects = [least_squares(x, np.nan_to_num(age), np.isnan(age), y)[0] for x in X.T]
    np.testing.assert_allclose(FeatureTest().fit(X, y, covariates=age).effects_, effects)


def test_pairs_get_the_paired_test_even_with_a_cell_missing(rng):
    subjects, y = np.divmod(np.arange(24), 2)
    X = rng.standard_normal((24, 10)) + 5 * rng.standard_normal((12, 10))[subjects]
    X[0, 0] = X[2, 1] = X[3, 1] = np.nan
    test = FeatureTest().fit(X, y, subjects)
    expected = stats.ttest_rel(X[1::2], X[::2], nan_policy="omit").pvalue
    np.testing.assert_allclose(test.p_values_, expected, rtol=1e-4)
    assert "paired test" in test.summary().details[-1]


def test_repeats_of_a_subject_count_once(rng):
    subjects = np.repeat(np.arange(16), 4)
    X = rng.standard_normal((16, 30))[subjects] + 0.1 * rng.standard_normal((64, 30))
    test, means = FeatureTest().fit(X, subjects % 2, subjects), X.reshape(16, 4, 30).mean(axis=1)
    expected = stats.ttest_ind(means[::2], means[1::2]).pvalue
    np.testing.assert_allclose(test.p_values_, expected, rtol=1e-4)
    assert test.summary().to_dict()["n_samples"] == 64


def test_features_that_cannot_be_tested_get_one_and_count_for_nothing(rng):
    X, y = with_factors(rng, 20, 200)[0], np.arange(20) % 2
    odd = np.column_stack([np.full(20, 0.1), np.full(20, np.nan), np.where(y, X[:, 0], np.nan)])
    test = FeatureTest().fit(np.hstack([odd, X]), y)
    assert not test.tested_[:3].any() and (test.p_values_[:3] == 1).all()
    np.testing.assert_array_equal(test.effects_[:3], [0, np.nan, np.nan])
    np.testing.assert_allclose(test.q_values_[3:], FeatureTest().fit(X, y).q_values_)
    assert "3 features could not be tested" in str(test.summary())
    assert not FeatureTest().fit(np.ones((20, 200)), y).tested_.any()


def test_a_copy_of_the_labels_is_found(rng):
    X, y = with_factors(rng, 20, 200)[0], np.arange(20) % 2
    X[:, 7] = y
    assert FeatureTest().fit(X, y).p_values_.argmin() == 7


@pytest.mark.parametrize("dof", [2, 8])
def test_the_prior_of_the_variances_is_recovered(rng, dof):
    truth = 3 * 6 / rng.chisquare(6, 50_000)
    observed = truth * rng.chisquare(dof, len(truth)) / dof
    variance, added = moderated(observed, np.full(len(truth), dof))
    assert np.median(added) == pytest.approx(6, rel=0.15)
    assert np.median(variance / ((6 * 3 + dof * observed) / (6 + dof))) == pytest.approx(
        1, abs=0.02
    )


def test_moderation_gains_power_with_three_rows_a_class_and_stays_calibrated(rng):
    X = rng.standard_normal((6, 5000)) * np.sqrt(8 / rng.chisquare(8, 5000))
    X, y, real, _ = planted(X, rng, 6, shift=4)
    test = FeatureTest().fit(X, y)
    plain = stats.false_discovery_control(stats.ttest_ind(X[::2], X[1::2]).pvalue) <= 0.1
    false_share, power = false_share_and_power(test.get_support(), real)
    assert false_share < 0.15 and power > false_share_and_power(plain, real)[1] + 0.3
    assert np.mean(test.p_values_[~real] < 0.05) == pytest.approx(0.05, abs=0.01)


def test_a_few_wild_features_do_not_borrow_a_small_variance(rng):
    X = rng.standard_normal((10, 4000)) * np.where(np.arange(4000) < 20, 30, 1)
    y = np.arange(10) % 2
    expected = stats.ttest_ind(X[::2, :20], X[1::2, :20]).pvalue
    np.testing.assert_allclose(
        FeatureTest(n_factors=0).fit(X, y).p_values_[:20], expected, rtol=1e-3
    )


@pytest.mark.parametrize("k", [0, 3])
def test_the_factors_are_counted_and_recovered(rng, k):
    X, factors = with_factors(rng, k=k)
    test = FeatureTest().fit(X * rng.lognormal(0, 2, X.shape[1]), np.arange(60) % 2)
    assert test.n_factors_ == k and test.factors_.shape == (60, k)
    centered = factors - factors.mean(axis=0)
    misses = centered - test.factors_ @ np.linalg.lstsq(test.factors_, centered)[0]
    assert (misses.var(axis=0) < 0.02).all()
    assert stats.kstest(test.p_values_, "uniform").statistic < 0.05


@pytest.mark.parametrize("empty", [0, 0.15])
@pytest.mark.parametrize("batch_share", [1, 0.2])
def test_an_unrecorded_batch_that_leans_with_the_labels_is_taken_out(rng, batch_share, empty):
    results = []
    for _ in range(4):
        X, y, real, _ = planted(with_factors(rng)[0], rng, shift=1.5, batch_share=batch_share)
        X[rng.random(X.shape) < empty] = np.nan
        tests = [FeatureTest(n_factors=k).fit(X, y) for k in ("auto", 0)]
        results.append([false_share_and_power(test.get_support(), real) for test in tests])
    (false_share, power), (plain_share, _) = np.mean(results, axis=0)
    assert false_share < 0.12 and power > 0.75 and plain_share > 0.25
    assert tests[0].effects_[real].mean() == pytest.approx(1.5, abs=0.15)


def test_a_batch_weaker_than_the_limit_on_factors_is_still_taken_out(rng):
    y = np.arange(40) % 2
    batch = y + rng.standard_normal(40) / 2
    X = with_factors(rng, 40, 2000, k=12)[0] + np.outer(batch, rng.standard_normal(2000) / 2)
    test = FeatureTest().fit(X, y)
    assert test.n_factors_ == 10
    all_out, strongest_out = (FeatureTest(n_factors=k).fit(X, y).effects_ for k in (13, 10))
    assert np.corrcoef(test.effects_, all_out)[0, 1] > 0.99
    assert test.effects_.std() < 0.8 * strongest_out.std()


@pytest.mark.parametrize("kind", ["three classes", "number", "pairs"])
def test_other_designs_control_the_false_share_beside_a_confounder(rng, kind):
    results, real = [], np.arange(1000) < 50
    y = {"three classes": np.arange(60) % 3, "number": np.linspace(0, 1, 60)}.get(kind)
    y, groups = (np.arange(60) % 2, np.arange(60) // 2) if y is None else (y, None)
    signal = stats.zscore(y == 1 if kind == "three classes" else y)
    for _ in range(4):
        X = with_factors(rng)[0] + np.outer(signal, real)
        X += np.outer(0.7 * signal + rng.standard_normal(60), rng.standard_normal(1000))
        results.append(false_share_and_power(FeatureTest().fit(X, y, groups).get_support(), real))
    false_share, power = np.mean(results, axis=0)
    assert false_share < 0.12 and power > 0.9


def test_the_order_of_rows_and_columns_changes_nothing(rng):
    X, y, *_ = planted(with_factors(rng, p=400)[0], rng)
    rows, columns = rng.permutation(60), rng.permutation(400)
    shuffled = FeatureTest().fit(X[rows][:, columns], y[rows])
    np.testing.assert_allclose(shuffled.p_values_, FeatureTest().fit(X, y).p_values_[columns])


def test_broad_effects_get_a_caution_and_few_do_not(rng):
    (X, factors), y = with_factors(rng), np.arange(60) % 2
    assert not FeatureTest().fit(X + 2 * np.outer(y, np.arange(1000) < 50), y).summary().cautions
    with pytest.warns(TrustWarning, match="Most features seem to differ.*n_factors=0"):
        FeatureTest().fit(X + np.outer(y, rng.standard_normal(1000)), y)
    with pytest.warns(TrustWarning, match="differ together"):
        along = FeatureTest().fit(X + 3 * np.outer(y, np.linalg.lstsq(factors, X)[0][0]), y)
    assert "beyond what hidden factors explain" in along.summary().verdict


def test_rare_features_in_a_small_class_are_not_found(rng):
    X = rng.exponential(size=(100, 1000)) * (rng.random((100, 1000)) < 0.04)
    labelings = [rng.permutation(100) < 8 for _ in range(10)]
    assert np.mean([FeatureTest().fit(X, y).get_support().any() for y in labelings]) <= 0.2
    plain = [np.nanmin(stats.ttest_ind(X[y], X[~y]).pvalue) < 0.1 / 1000 for y in labelings]
    assert np.mean(plain) > 0.8


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_counts_are_logged_and_brought_to_one_depth(rng, container):
    y, real = np.arange(12) % 2, np.arange(1500) < 75
    depths = rng.lognormal(0, 0.2, 12) * (1 + 0.5 * y)
    means = np.outer(depths, rng.lognormal(4, 1, 1500)) * 4.0 ** np.outer(y, real)
    test = FeatureTest().fit(container(rng.negative_binomial(20, 20 / (20 + means))), y)
    np.testing.assert_allclose(test.size_factors_, depths / stats.gmean(depths), rtol=0.05)
    false_share, power = false_share_and_power(test.get_support(), real)
    assert false_share < 0.2 and power > 0.95
    assert np.median(test.effects_[real]) == pytest.approx(2, abs=0.15)
    assert "holds counts" in test.summary().details[-1]


def test_sparse_counts_go_by_their_totals_and_uneven_depths_get_a_caution(rng):
    y = np.arange(40) % 2
    X = rng.poisson(np.outer(1 + 3 * y, rng.lognormal(-1, 1, 300)))
    X[0] = 0
    with pytest.warns(TrustWarning, match=r"depth of the rows differs [34]\.\d-fold"):
        sizes = FeatureTest().fit(X, y).size_factors_
    assert np.isnan(sizes[0])
    np.testing.assert_allclose(sizes[1:], X[1:].sum(axis=1) / stats.gmean(X[1:].sum(axis=1)))


def test_genotypes_and_ratings_are_not_counts_unless_said_to_be(rng):
    y = np.arange(20) % 2
    for X in [rng.integers(3, size=(20, 200)), rng.integers(1, 8, size=(20, 200))]:
        assert FeatureTest().fit(X, y).size_factors_ is None
        assert FeatureTest(counts=True).fit(X, y).size_factors_ is not None
    X = rng.poisson(30, (20, 200))
    assert FeatureTest(counts=False).fit(X, y).size_factors_ is None


@pytest.mark.parametrize(
    ("y", "target_type", "n_classes"),
    [
        (np.arange(40) % 4, "auto", 4),
        (np.arange(40) % 4, "numeric", None),
        (np.arange(40) % 2 == 0, "auto", 2),
        (30 + np.arange(40) % 17, "auto", None),
        (np.arange(40) % 4 / 2, "auto", None),
        (np.arange(40) % 4 / 2, "classes", 4),
        (pd.Series(30 + np.arange(40) % 17, dtype="category"), "auto", 17),
    ],
)
def test_the_type_of_the_target(rng, y, target_type, n_classes):
    test = FeatureTest(target_type=target_type).fit(rng.standard_normal((40, 3)), y)
    assert (None if test.classes_ is None else len(test.classes_)) == n_classes


def test_new_rows_keep_their_values_and_are_matched_by_name(rng):
    y = np.arange(40) % 2
    frame = pd.DataFrame(rng.standard_normal((40, 4)), columns=list("abcd"))
    frame[["b", "d"]] += 3 * y[:, None]
    test = pickle.loads(pickle.dumps(FeatureTest(0.001).fit(frame, y)))
    np.testing.assert_array_equal(test.transform(frame[["d", "b"]]), frame[["b", "d"]])
    assert list(test.set_output(transform="pandas").transform(frame.iloc[:, ::-1])) == ["b", "d"]
    with pytest.raises(ValueError, match="lacks the selected 'd'"):
        test.transform(frame[["a", "b", "c"]])


def test_a_pipeline_routes_groups_and_covariates(rng):
    X, y, *_ = planted(with_factors(rng, p=200)[0], rng, shift=3)
    known = {"groups": np.arange(60) // 2, "covariates": rng.standard_normal(60)}
    with config_context(enable_metadata_routing=True):
        test = FeatureTest().set_fit_request(groups=True, covariates=True)
        assert make_pipeline(test, RidgeClassifier()).fit(X, y, **known).score(X, y) == 1
    np.testing.assert_array_equal(test.p_values_, FeatureTest().fit(X, y, **known).p_values_)


@pytest.mark.parametrize(
    ("settings", "arguments", "cause"),
    [
        ({"false_discovery_rate": 10}, {}, "between 0 and 1"),
        ({"n_factors": 9}, {}, "allow at most 5"),
        ({"counts": True}, {}, "cannot be negative"),
        ({"target_type": "rank"}, {}, "target_type"),
        ({}, {"y": np.zeros(12)}, "one class"),
        ({}, {"y": [np.nan, *range(11)]}, "NaN"),
        ({}, {"y": list("abcdefghijkl")}, "12 rows cannot show"),
        ({}, {"X": np.full((12, 3), np.inf)}, "infinity"),
        ({}, {"covariates": np.resize(["a", "b"], 12)}, "determine the target"),
        ({}, {"covariates": np.ones(5)}, "has 5 rows"),
        ({}, {"covariates": {"id": list("abcdefghijkl")}}, "12 different values in 'id'"),
        ({}, {"groups": np.arange(12) % 2}, "2 independent rows"),
    ],
)
def test_bad_input_names_the_cause(rng, settings, arguments, cause):
    arguments = {"X": rng.standard_normal((12, 100)), "y": np.arange(12) % 2} | arguments
    with pytest.raises(ValueError, match=cause):
        FeatureTest(**settings).fit(**arguments)


def test_planted_effects_in_real_tables(real_data, rng):
    results = []
    for name in GENE_TABLES:
        table = normal_scores(np.load(real_data / f"{name}.npz")["X"])
        for X, y, real, _ in (planted(table, rng) for _ in range(2)):
            results.append(false_share_and_power(FeatureTest().fit(X, y).get_support(), real))
    false_share, power = np.mean(results, axis=0)
    assert false_share <= 0.11 and power >= 0.83


def test_logged_values_given_as_counts_are_cautioned(rng):
    with pytest.warns(TrustWarning, match="not whole numbers"):
        FeatureTest(counts=True).fit(np.log1p(rng.poisson(20, (20, 60))), np.arange(20) % 2)


@pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
def test_the_verdict_gives_both_counts_where_the_factors_took_most_findings(rng):
    y = np.arange(40) % 2
    X = np.outer(y + rng.normal(0, 0.5, 40), rng.normal(size=600)) + rng.normal(size=(40, 600))
    plain = FeatureTest(n_factors=0).fit(X, y).get_support().sum()
    assert FeatureTest().fit(X, y).summary().verdict.endswith(f"left in, {plain} do.")

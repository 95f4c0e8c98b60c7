import numpy as np
import pytest
from scipy import optimize, special, stats

from rmtlearn._core.models.losses import MARGIN_LOSSES, Huber, SmoothedHinge
from rmtlearn.datasets import make_contaminated_regression, make_gaussian_mixture
from rmtlearn.theory import erm

VARIANCES = np.repeat([1.0, 3, 5, 5], 64)
MEAN = np.full(256, 1 / 8)


def signed_rows(n, mean, covariance, rng):
    """Rows y·x, which are all that a classifier with no intercept depends on."""
    return make_gaussian_mixture([n], [mean], [covariance], random_state=rng)[0]


def minimize(loss, rows, alpha=0.0, offsets=0.0):
    def objective(coef):
        margins = rows @ coef - offsets
        value = loss.value(margins).sum() + alpha * coef @ coef / 2
        return value, loss.derivative(margins) @ rows + alpha * coef

    start, options = np.zeros(rows.shape[1]), {"ftol": 1e-8}
    return optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        ("square", [0.624, 0.582, 0.1417, 0.052]),
        ("logistic", [1.968, 1.838, 0.1422, 0.049]),
        ("exponential", [2.058, 1.960, 0.1468, 0.037]),
        ("hinge", [1.611, 1.578, 0.1537, 0.044]),
        ("squared_hinge", [1.424, 1.415, 0.1572, 0.024]),
    ],
)
def test_law_of_each_loss_matches_simulation(loss, expected):
    law = erm.classifier_law(1024, MEAN, covariance=VARIANCES, loss=loss, alpha=102.4)
    predicted = [law.margin_mean, law.margin_std, law.test_error, law.train_error]
    np.testing.assert_allclose(predicted, expected, atol=1e-3)

    rng = np.random.default_rng(0)
    solvable = SmoothedHinge(50) if loss == "hinge" else MARGIN_LOSSES[loss]
    samples = [signed_rows(1024, MEAN, VARIANCES, rng) for _ in range(8)]
    coefs = np.array([minimize(solvable, rows, 102.4) for rows in samples])
    margins, spreads = coefs @ MEAN, np.sqrt(coefs**2 @ VARIANCES)
    assert margins.mean() == pytest.approx(law.margin_mean, rel=0.04)
    assert spreads.mean() == pytest.approx(law.margin_std, rel=0.04)
    assert special.ndtr(-margins / spreads).mean() == pytest.approx(law.test_error, abs=0.004)
    assert np.mean(np.matmul(samples, coefs[..., None]) < 0) == pytest.approx(
        law.train_error, abs=0.007
    )
    standardized = (coefs - law.coef_mean) / np.sqrt(law.coef_covariance)
    assert standardized.mean() == pytest.approx(0, abs=0.07)
    assert standardized.std() == pytest.approx(1, abs=0.05)


def test_a_full_covariance_gives_the_rotated_law():
    rotation = stats.ortho_group.rvs(8, random_state=0)
    mean, variances = MEAN[::32] * 3, VARIANCES[::32]
    plain = erm.classifier_law(40, mean, covariance=variances, loss="square", alpha=2)
    covariance = rotation * variances @ rotation.T
    turned = erm.classifier_law(40, rotation @ mean, covariance=covariance, loss="square", alpha=2)
    np.testing.assert_allclose(turned.coef_mean, rotation @ plain.coef_mean, atol=1e-8)
    expected = rotation * plain.coef_covariance @ rotation.T
    np.testing.assert_allclose(turned.coef_covariance, expected, atol=1e-8)


def test_the_square_loss_is_optimal_without_a_ridge_and_the_mean_difference_beats_it():
    mean = np.full(100, 0.1)
    errors = {name: erm.classifier_law(600, mean, loss=name).test_error for name in MARGIN_LOSSES}
    assert min(errors, key=errors.get) == "square"
    assert errors["square"] == pytest.approx(erm.least_squares_error(1 / 6, 1))
    listed = [errors[name] for name in ["square", "logistic", "exponential", "hinge"]]
    np.testing.assert_allclose(listed, [0.1990, 0.2084, 0.2123, 0.2146], atol=3e-4)
    heavy = erm.classifier_law(600, mean, loss="logistic", alpha=1e7).test_error
    assert heavy == pytest.approx(erm.mean_difference_error(1 / 6, 1), abs=1e-5)
    assert heavy < errors["square"]


def test_logistic_regression_is_inflated_and_the_factor_recalibrates_it():
    rng, mean = np.random.default_rng(0), np.full(100, 0.1)
    law = erm.classifier_law(600, mean, loss="logistic")
    logistic = MARGIN_LOSSES["logistic"]
    coefs = np.array([minimize(logistic, signed_rows(600, mean, 1, rng)) for _ in range(40)])
    assert law.inflation == pytest.approx(1.50, abs=0.01)
    assert np.mean(coefs / (2 * mean)) == pytest.approx(law.inflation, abs=0.07)
    margins = np.concatenate([signed_rows(1000, mean, 1, rng) @ coef for coef in coefs])
    assert minimize(logistic, margins[:, None]) == pytest.approx(law.log_odds_factor, rel=0.05)


def test_no_signal_gives_a_coin_toss():
    law = erm.classifier_law(100, np.zeros(20), loss="square")
    assert law.test_error == 0.5
    assert law.train_error < 0.4


@pytest.mark.parametrize(("factor", "separable"), [(0.65, False), (1.35, True)])
def test_sets_are_separable_above_the_threshold_only(factor, separable):
    rng, n = np.random.default_rng(0), 300
    p = round(factor * erm.separability_threshold(1) * n)
    for _ in range(3):
        rows = signed_rows(n, np.full(p, p**-0.5), 1, rng)
        programme = optimize.linprog(np.zeros(p), A_ub=-rows, b_ub=-np.ones(n), bounds=(None, None))
        assert programme.success == separable


@pytest.mark.parametrize(("loss", "n"), [("logistic", 300), ("hinge", 300), ("square", 100)])
def test_a_perfect_fit_without_a_ridge_is_refused(loss, n):
    with pytest.raises(ValueError, match="no unique minimizer"):
        erm.classifier_law(n, np.full(100, 0.1), loss=loss)


@pytest.mark.parametrize(
    ("p", "n", "snr", "decay"), [(128, 256, 4, 0), (256, 128, 4, 0), (128, 128, 0.5, 0.3)]
)
def test_descent_errors_match_the_simulated_flow(p, n, snr, decay):
    rng, times = np.random.default_rng(0), np.array([0.1, 1, 10, 100])
    mean, runs = np.full(p, np.sqrt(snr / p)), []
    for _ in range(30):
        rows = signed_rows(n, mean, 1, rng)
        rates, axes = np.linalg.eigh(rows.T @ rows / n + decay * np.eye(p))
        start = np.exp(-np.outer(times, rates)) * rng.normal(0, np.sqrt(0.1 / p), p)
        learned = times[:, None] * special.exprel(-np.outer(times, rates))
        coefs = (start + learned * (rows.mean(axis=0) @ axes)) @ axes.T
        test = special.ndtr(-(coefs @ mean) / np.linalg.norm(coefs, axis=1))
        runs.append([test, np.mean(rows @ coefs.T < 0, axis=0)])
    errors = erm.descent_errors(times, ratio=p / n, snr=snr, weight_decay=decay)
    gaps = np.abs(np.mean(runs, axis=0) - [errors.test_error, errors.train_error])
    assert (gaps < 3 * stats.sem(runs) + 1e-3).all()


def test_descent_ends_at_least_squares_and_stopping_early_is_better():
    end = erm.descent_errors(1e5, ratio=0.5, snr=4).test_error
    assert end == pytest.approx(erm.least_squares_error(0.5, 4))
    assert erm.descent_errors(0, ratio=0.5, snr=4, initial_variance=0).test_error == 0.5
    times = np.arange(0.3, 1.5, 0.005)
    for ratio in [0.5, 2]:
        best = times[erm.descent_errors(times, ratio=ratio, snr=4).test_error.argmin()]
        assert erm.best_stopping_time(ratio, 4) == pytest.approx(best, abs=0.005)
    assert erm.best_stopping_time(0.5, 4, weight_decay=1000) == np.inf


@pytest.mark.parametrize(
    ("delta", "expected"), [(0.5, 0.722), (1.345, 0.680), (3, 0.918), (100, 1.457)]
)
def test_huber_risk_matches_simulation(delta, expected):
    quantiles = stats.norm.ppf((np.arange(500) + 0.5) / 500)
    risk = erm.huber_risk(0.3, np.outer([1] * 9 + [5], quantiles), delta=delta)
    assert risk == pytest.approx(expected, rel=0.005)
    runs = [make_contaminated_regression(400, 120, random_state=seed) for seed in range(30)]
    misses = [minimize(Huber(delta), X, offsets=y - X @ coef) for X, y, coef in runs]
    assert np.square(misses).sum(axis=1).mean() == pytest.approx(risk, rel=0.1)


def test_huber_risk_with_student_noise():
    rng = np.random.default_rng(0)
    misses = [
        minimize(Huber(1.345), rng.standard_normal((300, 150)), offsets=rng.standard_t(3, 300))
        for _ in range(30)
    ]
    risk = erm.huber_risk(0.5, stats.t(3))
    assert risk == pytest.approx(2.04, abs=0.01)
    assert np.square(misses).sum(axis=1).mean() == pytest.approx(risk, rel=0.1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: erm.huber_risk(1.2, stats.norm()), "ratio"),
        (lambda: erm.huber_risk(0.5, 1.0), "noise"),
        (lambda: erm.descent_errors([-1], ratio=1, snr=1), "times"),
        (lambda: erm.classifier_law(9, [1, 1], covariance=[1, 0]), "positive definite"),
        (lambda: erm.classifier_law(9, [1, 1], alpha=-1), "alpha"),
    ],
)
def test_bad_parameters_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rmtlearn import TrustWarning
from rmtlearn.datasets import make_correlated_noise, make_spiked
from rmtlearn.decomposition import SpikedPCA, _denoiser

pytestmark = pytest.mark.filterwarnings("ignore:The noise is hard to tell")


def error(estimate, truth):
    return np.mean((estimate - truth) ** 2)


def decaying_signal(n_samples, n_features, noise):
    """A signal of full rank, as real ones are, and a noisy copy."""
    signal, _ = make_correlated_noise(
        n_samples, 100 * np.arange(1, n_features + 1) ** -1.5, random_state=0
    )
    return signal + noise * np.random.default_rng(1).standard_normal(signal.shape), signal


def best_gains_error(pca, X, signal, axes):
    """The error of the best gain for each axis, chosen knowing the signal."""
    scores, wanted = (X - pca.mean_) @ axes.T, (signal - pca.mean_) @ axes.T
    gains = np.sum(scores * wanted, axis=0) / np.sum(scores**2, axis=0)
    return error(scores * gains @ axes + pca.mean_, signal)


def test_the_predicted_error_is_the_true_one():
    ratios = []
    for seed in range(40):
        X, signal, _ = make_spiked(200, 400, strengths=[12, 6, 3], random_state=seed)
        pca = SpikedPCA(noise="white").fit(X)
        ratios.append(error(pca.denoise(X), signal) / pca.predicted_denoising_error_)
    assert np.mean(ratios) == pytest.approx(1, abs=0.04)


def test_fitted_and_new_rows_each_get_the_best_gains():
    X, signal, _ = make_spiked(700, 900, strengths=[9, 7, 6], random_state=0)
    pca = SpikedPCA().fit(X[:100])
    for rows in (slice(100), slice(100, None)):
        best = best_gains_error(pca, X[rows], signal[rows], pca.components_)
        assert error(pca.denoise(X[rows]), signal[rows]) < 1.02 * best
    # Taken for new, the fitted rows would keep too much of their noise.
    fitted, nudged = (error(pca.denoise(X[:100] + step), signal[:100]) for step in (0, 1e-9))
    assert nudged > 1.1 * fitted


def test_a_row_is_denoised_alike_in_any_company():
    X = make_spiked(80, 120, random_state=0)[0].astype(np.float32)
    pca, order = SpikedPCA().fit(X[:60]), np.random.default_rng(0).permutation(80)
    apart = np.vstack([pca.denoise(X[:60]), pca.denoise(X[60:])])
    assert_allclose(pca.denoise(X[order].astype(float)), apart[order], atol=1e-12)


@pytest.mark.parametrize("n_features", [80, 200, 400])
def test_a_signal_of_full_rank_gets_nearly_the_best_gains(n_features):
    X, signal = decaying_signal(800, n_features, noise=0.5)
    pca = SpikedPCA(noise_variance=0.25).fit(X[:200])
    axes = np.linalg.svd(X[:200] - pca.mean_)[2]
    for rows, known in ((slice(200), axes[:199]), (slice(200, None), axes)):
        best = best_gains_error(pca, X[rows], signal[rows], known)
        assert error(pca.denoise(X[rows]), signal[rows]) < 1.06 * best


@pytest.mark.parametrize("noise", [0.05, 0.15, 0.5])
def test_light_noise_is_not_overestimated(noise):
    X, signal = decaying_signal(300, 200, noise)
    pca = SpikedPCA().fit(X)
    assert pca.noise_variance_ < 2 * noise**2
    assert error(pca.denoise(X), signal) <= error(X, signal) + 1e-15


def test_a_doubtful_noise_level_is_warned_of_unless_it_is_given(recwarn):
    X, _ = decaying_signal(300, 200, noise=0.05)
    SpikedPCA(noise_variance=0.05**2).fit(X).denoise(X)
    pca = SpikedPCA().fit(X)
    assert not recwarn
    with pytest.warns(TrustWarning, match="hard to tell from fine detail"):
        pca.denoise(X)


@pytest.mark.parametrize(("noise", "most"), [(0.3, 0.074), (1.0, 0.285)])
def test_real_digits_come_out_cleaner(real_data, noise, most):
    digits = np.random.default_rng(0).permutation(np.load(real_data / "mnist.npz")["X"])[:500]
    spread = np.sqrt(digits.var(axis=0).mean())
    X = digits + noise * spread * np.random.default_rng(1).standard_normal(digits.shape)
    assert error(SpikedPCA().fit(X).denoise(X), digits) / spread**2 < most


def test_scaled_noise_is_removed_better_once_equalized():
    X, signal, _ = make_spiked(column_spread=0.7, row_spread=0.5, random_state=0)
    errors = [
        error(SpikedPCA(noise=noise).fit(X).denoise(X), signal) for noise in ("auto", "white")
    ]
    assert errors[0] < errors[1] / 3


def test_scaled_noise_over_a_decaying_signal_is_removed_and_warned_of():
    signal = decaying_signal(300, 200, noise=0)[1]
    X = (
        signal
        + make_spiked(300, 200, strengths=[], column_spread=0.5, row_spread=0.5, random_state=2)[0]
    )
    with pytest.warns(TrustWarning, match="hard to tell from fine detail"):
        denoised = SpikedPCA().fit(X).denoise(X)
    assert error(denoised, signal) < 0.25 * error(X, signal)


def test_a_fixed_number_of_components_limits_the_result():
    X, _ = decaying_signal(100, 60, noise=0.3)
    pca = SpikedPCA(2).fit(X)
    assert np.linalg.matrix_rank(pca.denoise(X) - pca.mean_, tol=1e-8) == 2


def test_denoised_eigenvalues_are_those_of_the_result():
    X, _ = decaying_signal(60, 100, noise=0.3)
    pca = SpikedPCA(noise="white").fit(X)
    values = np.linalg.eigvalsh(np.cov(pca.denoise(X).T))[::-1][:59]
    assert_allclose(pca.denoised_eigenvalues_, values, atol=1e-9)


def test_axes_that_would_not_fit_share_one_gain(monkeypatch):
    X, signal = decaying_signal(80, 400, noise=0.3)
    whole = SpikedPCA().fit(X)
    monkeypatch.setattr(_denoiser, "_MAX_AXIS_CELLS", 0)
    lean = SpikedPCA().fit(X)
    assert len(lean._predictor.axes) < len(whole._predictor.axes) / 2
    assert error(lean.denoise(X), signal) < 1.1 * error(whole.denoise(X), signal)

import numpy as np
import pytest
from scipy.signal import lfilter

from rmtlearn import TrustWarning
from rmtlearn.datasets import make_spiked
from rmtlearn.decomposition import SpikedPCA


def autoregressive(shape, correlation, seed):
    noise = np.random.default_rng(seed).standard_normal((shape[0] + 50, shape[1]))
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise, axis=0)[50:]


@pytest.mark.parametrize("shape", [(100, 150), (400, 30)])
@pytest.mark.parametrize("correlation", [0.5, 0.9])
def test_autocorrelated_noise_has_next_to_no_component(shape, correlation):
    with pytest.warns(TrustWarning, match="Consecutive rows"):
        ranks = [
            SpikedPCA().fit(autoregressive(shape, correlation, s)).n_components_ for s in range(5)
        ]
    assert sum(ranks) <= 2


def test_components_are_found_over_autocorrelated_noise():
    signal = make_spiked(200, 100, strengths=[30, 20, 15], random_state=0)[1]
    with pytest.warns(TrustWarning, match="Consecutive rows"):
        assert SpikedPCA().fit(signal + autoregressive(signal.shape, 0.5, 1)).n_components_ == 3


def test_a_smooth_signal_in_independent_noise_is_no_fault():
    rng, time = np.random.default_rng(0), np.linspace(0, 12, 300)[:, None]
    signal = np.sin(time * [1, 2, 3]) @ rng.standard_normal((3, 40))
    pca = SpikedPCA().fit(signal + 0.1 * rng.standard_normal(signal.shape))
    assert (pca.n_components_, pca.summary().cautions) == (3, ())

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from rmtlearn import TrustWarning
from rmtlearn.datasets import make_correlated_noise, make_spiked
from rmtlearn.decomposition import SpikedPCA

NOISES = {
    "white": {},
    "column scales": {"column_spread": 0.5},
    "row and column scales": {"column_spread": 0.5, "row_spread": 0.5},
}


@pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")
@parametrize_with_checks([SpikedPCA(), SpikedPCA(1, noise="white")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("noise", NOISES.values(), ids=NOISES)
def test_the_rank_is_found_and_noise_has_none(noise):
    def ranks(strengths, draws):
        tables = (make_spiked(strengths=strengths, random_state=s, **noise) for s in range(draws))
        return np.array([SpikedPCA().fit(X).n_components_ for X, _, _ in tables])

    assert np.mean(ranks([9, 6.25, 4], 20) == 3) >= 0.9
    assert np.mean(ranks([], 60) > 0) <= 0.05


@pytest.mark.parametrize(("shape", "rank"), [((2000, 30), 10), ((500, 8), 2), ((300, 100), 20)])
def test_strong_signal_is_not_taken_for_noisier_columns(shape, rank):
    X, signal, _ = make_spiked(*shape, strengths=[9] * rank, column_spread=0.5, random_state=1)
    pca = SpikedPCA().fit(X)
    assert (pca.n_components_, pca.noise_model_) == (rank, "heteroscedastic")
    misses = pca.scale_ * np.sqrt(pca.noise_variance_) / (X - signal).std(axis=0) - 1
    assert np.median(np.abs(misses)) < 0.05


@pytest.mark.parametrize("seed", range(3))
def test_the_end_of_a_smooth_decay_is_not_taken_for_white_noise(seed):
    X, _ = make_correlated_noise(99, np.arange(1, 41) ** -2.0, random_state=seed)
    assert SpikedPCA().fit(X).noise_model_ == "correlated"


def test_heavy_tailed_noise_is_not_signal():
    tables = np.random.default_rng(0).standard_t(5, (60, 200, 100))
    assert sum(SpikedPCA().fit(X).n_components_ > 0 for X in tables) <= 2


def test_p_values_of_noise_are_uniform_and_agree_with_the_rank():
    tables = np.random.default_rng(0).standard_normal((150, 60, 40))
    fits = [SpikedPCA(noise="white", significance=0.2).fit(X) for X in tables]
    assert np.mean([fit.p_value_ < 0.2 for fit in fits]) == pytest.approx(0.2, abs=0.08)
    assert all((fit.p_value_ < 0.2) == (fit.n_components_ > 0) for fit in fits)


def test_a_noisier_column_is_a_component_only_in_white_noise():
    X = make_spiked(strengths=[4], random_state=0)[0]
    X[:, 0] *= 5
    assert SpikedPCA(noise="white").fit(X).n_components_ == 2
    pca = SpikedPCA().fit(X)
    assert (pca.n_components_, pca.noise_model_) == (1, "heteroscedastic")
    assert pca.scale_[0] / np.median(pca.scale_) == pytest.approx(5, rel=0.2)


@pytest.mark.filterwarnings("ignore:Only 2 of the 3")
def test_variances_lose_their_bias_and_reliability_is_the_true_alignment():
    figures = []
    for seed in range(40):
        X, _, truth = make_spiked(200, 400, strengths=[12, 6, 3], random_state=seed)
        pca = SpikedPCA(3, noise="white").fit(X)
        measured = np.sum((pca.components_ @ truth.T) ** 2, axis=1)
        figures.append([pca.eigenvalues_[:3], pca.explained_variance_, pca.reliability_, measured])
    raw, corrected, reliability, measured = np.mean(figures, axis=0)
    assert (raw > np.array([13, 7, 4]) + 1.5).all()
    assert_allclose(corrected, [13, 7, 4], rtol=0.06)
    assert_allclose(reliability, measured, atol=0.03)


def test_both_hold_in_correlated_noise():
    population, figures = np.r_[40, 20, np.linspace(0.1, 4, 198)], []
    for seed in range(12):
        X, covariance = make_correlated_noise(150, population, random_state=seed)
        pca = SpikedPCA().fit(X)
        scaled = covariance / np.outer(pca.scale_, pca.scale_)
        values, vectors = (part[..., :-3:-1] for part in np.linalg.eigh(scaled))
        measured = np.sum((pca.components_[:2] @ vectors) ** 2, axis=1)
        figures.append([pca.explained_variance_[:2] / values, pca.reliability_[:2] - measured])
        assert pca.noise_model_ == "correlated"
    variance_ratios, reliability_misses = np.mean(figures, axis=0)
    assert_allclose(variance_ratios, 1, atol=0.06)
    assert_allclose(reliability_misses, 0, atol=0.025)


@pytest.mark.parametrize("name", ["mnist", "isolet", "khan_srbct", "returns", "news_pcmac"])
def test_shuffling_the_columns_of_real_data_leaves_no_component(real_data, name):
    X = np.load(real_data / f"{name}.npz")["X"][:200]
    assert SpikedPCA().fit(X).n_components_ >= 3
    assert SpikedPCA().fit(np.random.default_rng(0).permuted(X, axis=0)).n_components_ == 0


@pytest.mark.parametrize("shape", [(120, 40), (40, 120)])
def test_in_white_noise_it_is_ordinary_pca(shape):
    X = make_spiked(*shape, strengths=[30, 15], random_state=0)[0] + 7
    pca, centered = SpikedPCA(noise="white").fit(X), X - X.mean(axis=0)
    left, singular, right = np.linalg.svd(centered, full_matrices=False)
    assert_allclose(pca.eigenvalues_, singular[: len(pca.eigenvalues_)] ** 2 / (len(X) - 1))
    assert_allclose(np.abs(pca.transform(X)), np.abs(left[:, :2] * singular[:2]), atol=1e-9)
    rebuilt = centered @ right[:2].T @ right[:2] + X.mean(axis=0)
    assert_allclose(pca.inverse_transform(pca.transform(X)), rebuilt)


def test_all_components_give_the_rows_back_through_the_scales():
    X = make_spiked(80, 20, column_spread=1, random_state=0)[0]
    with pytest.warns(TrustWarning, match="of the 20 components"):
        pca = SpikedPCA(20).fit(X)
    assert pca.scale_.std() > 0.3
    assert_allclose(pca.inverse_transform(pca.transform(X)), X, atol=1e-9)


def test_with_no_component_everything_is_the_mean():
    X = make_spiked(strengths=[], random_state=1)[0]
    pca = SpikedPCA().fit(X)
    assert pca.transform(X).shape == (200, 0)
    assert_allclose(pca.inverse_transform(pca.transform(X)), pca.denoise(X))
    assert_allclose(pca.denoise(X)[0], X.mean(axis=0))
    assert pca.summary().verdict.startswith("No component")


def test_data_frames_keep_their_names():
    X = pd.DataFrame(make_spiked(random_state=0)[0]).add_prefix("gene").add_prefix("row", axis=0)
    pca = pickle.loads(pickle.dumps(clone(SpikedPCA().set_output(transform="pandas")).fit(X)))
    assert list(pca.transform(X)) == ["spikedpca0", "spikedpca1", "spikedpca2"]
    assert pca.denoise(X).index.equals(X.index)
    assert pca.denoise(X).columns.equals(X.columns)
    heaviest = pca.summary().to_dict()["components"][0]["heaviest_columns"]
    assert heaviest[0] == X.columns[np.abs(pca.components_[0]).argmax()]


def test_it_feeds_a_classifier():
    X, signal, truth = make_spiked(random_state=0)
    pipeline = make_pipeline(SpikedPCA(), LogisticRegression())
    assert cross_val_score(pipeline, X, signal @ truth[0] > 0, cv=3).mean() > 0.8


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"n_components": 0.95}, "n_components"),
        ({"n_components": 30}, "more than the rank"),
        ({"noise": "pink"}, "noise"),
        ({"noise_variance": 0}, "noise_variance"),
        ({"significance": 5}, "significance"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(ValueError, match=cause):
        SpikedPCA(**settings).fit(make_spiked(30, 40, random_state=0)[0])

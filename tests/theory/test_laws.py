import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from rmtlearn._core.linalg.noise_edge import tracy_widom_cdf
from rmtlearn.datasets import make_correlated_noise, make_square_noise
from rmtlearn.theory import (
    circular_law,
    generalized_marchenko_pastur,
    marchenko_pastur,
    semicircle,
    tracy_widom,
)
from rmtlearn.theory.spectra import largest_eigenvalue

LAWS = {
    "tall": marchenko_pastur(0.25),
    "square": marchenko_pastur(1),
    "wide": marchenko_pastur(3, variance=2),
    "semicircle": semicircle(),
    "tracy-widom": tracy_widom(),
    "three bulks": generalized_marchenko_pastur(0.1, [1, 3, 7]),
    "wide mixture": generalized_marchenko_pastur(2, [1, 30], weights=[9, 1]),
    "singular": generalized_marchenko_pastur(0.5, [0, 1, 2]),
}
every_law = pytest.mark.parametrize("law", LAWS.values(), ids=LAWS)


def quadrature(law):
    """Nodes and weights for the law, from its density and its atom alone."""
    nodes, weights = np.polynomial.legendre.leggauss(200)
    angle, (low, high) = (
        np.pi * (nodes + 1) / 2,
        np.nan_to_num(law.intervals, neginf=-10, posinf=16).T[..., None],
    )
    x = (low + (high - low) * (1 - np.cos(angle)) / 2).ravel()
    lengths = ((high - low) * np.sin(angle) * np.pi / 4 * weights).ravel()
    return np.append(x, 0), np.append(lengths * law.pdf(x), law.atom)


def spectrum(X):
    return np.linalg.eigvalsh(X.T @ X / len(X))


@every_law
def test_moments_and_stieltjes_transform_are_integrals_of_the_density(law):
    x, mass = quadrature(law)
    for order in range(5):
        assert_allclose(law.moment(order), mass @ x**order, rtol=1e-6, atol=1e-9)
    z = np.array([1 + 2j, 0.5 - 1j, -3 + 1j, 200])
    assert_allclose(law.stieltjes(z), mass @ (1 / (x[:, None] - z)), rtol=1e-5)


@every_law
def test_cdf_pdf_and_ppf_agree(law):
    q = law.atom + (1 - law.atom) * np.array([0.01, 0.2, 0.45, 0.9, 0.999])
    x = law.ppf(q)
    step = 1e-5 * np.abs(x)
    assert_allclose(law.cdf(x), q, atol=1e-9)
    assert_allclose((law.cdf(x + step) - law.cdf(x - step)) / (2 * step), law.pdf(x), rtol=1e-4)
    assert_allclose(law.stieltjes(x).imag / np.pi, law.pdf(x), rtol=1e-6)


@every_law
def test_laws_draw_and_pickle(law):
    draws = pickle.loads(pickle.dumps(law)).rvs(size=2000, random_state=0)
    assert abs(draws.mean() - law.mean()) < 4 * law.std() / np.sqrt(2000)
    assert abs(np.mean(draws == 0) - law.atom) < 0.03


def test_the_atom_counts_everywhere_but_in_the_density():
    law = marchenko_pastur(4)
    assert law.support() == (0, 9)
    assert_allclose(law.cdf([-1e-9, 0, 0.5, 9]), [0, 0.75, 0.75, 1])
    assert law.median() == 0
    assert integrate.quad(law.pdf, 1, 9)[0] == pytest.approx(0.25)
    assert law.expect(lambda x: x + 1) == pytest.approx(2)
    assert law.expect(lambda x: 1, ub=0.5) == pytest.approx(0.75)


def test_marchenko_pastur_has_its_known_values():
    assert marchenko_pastur(0.25).cdf(1) == pytest.approx(0.553390, abs=1e-6)
    assert marchenko_pastur(1).median() == pytest.approx(0.652776, abs=1e-6)


def test_white_noise_follows_marchenko_pastur():
    rng = np.random.default_rng(0)
    values = spectrum(rng.choice([-1.0, 1.0], (1200, 300)))
    assert stats.kstest(values, marchenko_pastur(0.25).cdf).statistic < 0.012
    wide = spectrum(rng.standard_normal((250, 500)))
    assert np.mean(1 / (wide + 1)) == pytest.approx(marchenko_pastur(2).stieltjes(-1), abs=1e-3)


def test_a_sample_covariance_converges_by_entry_but_not_in_norm():
    X = np.random.default_rng(0).standard_normal((250, 500))
    assert np.abs(X.T @ X / 250 - np.eye(500)).max() < 0.4
    assert spectrum(X)[-1] == pytest.approx(marchenko_pastur(2).support()[1], rel=0.04)


def test_symmetric_noise_follows_the_semicircle():
    values = np.linalg.eigvalsh(make_square_noise(400, random_state=0))
    assert stats.kstest(values, semicircle().cdf).statistic < 0.012
    assert_allclose(values[[0, -1]], semicircle().support(), atol=0.06)


def test_square_noise_fills_the_disk():
    law = circular_law()
    values = np.linalg.eigvals(make_square_noise(300, symmetric=False, random_state=0))
    for points in (values, law.rvs(5000, random_state=0)):
        assert stats.kstest(np.abs(points), law.cdf).statistic < 0.04
        assert np.mean(np.abs(points - law.mean()) ** 2) == pytest.approx(law.var(), abs=0.02)
        for z in (0.3 + 0.4j, 1 - 1j):
            assert np.mean(1 / (points - z)) == pytest.approx(law.stieltjes(z), abs=0.12)
    assert_allclose(law.pdf([0.6j, 1 + 1j]), [1 / np.pi, 0])


def test_tracy_widom_has_its_published_values():
    law = tracy_widom()
    assert_allclose(law.isf([0.05, 0.01, 0.001]), [0.9793, 2.0234, 3.2722], atol=1e-4)
    assert_allclose(
        law.stats(moments="mvsk"), [-1.2065336, 1.6077810, 0.2934645, 0.1652429], atol=1e-6
    )


def test_tracy_widom_matches_the_determinant_into_both_tails():
    law, x = tracy_widom(), np.array([-7.5, -6.3, -3.33, 0.11, 4.7, 6.5, 9.0])
    exact = np.array([tracy_widom_cdf(point) for point in x])
    assert_allclose(law.cdf(x), exact, atol=1e-9)
    assert_allclose(law.cdf(x), exact, rtol=0.01)
    assert_allclose(law.sf(x), 1 - exact, rtol=0.01)
    assert (np.diff(law.cdf(np.linspace(-40, 120, 5000))) >= 0).all()


def test_tracy_widom_transform_is_right_near_the_real_line():
    law = tracy_widom()
    principal = integrate.quad(law.pdf, -12, 18, weight="cauchy", wvar=-0.73)[0]
    assert law.stieltjes(-0.73).real == pytest.approx(principal, abs=1e-4)


@pytest.mark.parametrize("ratio", [0.3, 1, 2.5])
def test_one_population_eigenvalue_gives_marchenko_pastur(ratio):
    law, plain = generalized_marchenko_pastur(ratio, [2, 2]), marchenko_pastur(ratio, variance=2)
    x = np.linspace(0.01, 14, 30)
    assert_allclose(law.intervals, plain.intervals, atol=1e-9)
    assert_allclose(law.cdf(x), plain.cdf(x), atol=1e-9)
    assert_allclose(law.pdf(x), plain.pdf(x), atol=1e-9)


def test_correlated_noise_follows_the_generalized_law():
    law = LAWS["three bulks"]
    assert_allclose(law.intervals, [[0.6, 1.285], [1.936, 3.999], [4.928, 9.984]], atol=1e-3)
    assert_allclose(law.pdf([1, 3, 7]), [0.55730, 0.19644, 0.08514], atol=1e-5)
    X, _ = make_correlated_noise(3000, [1, 3, 7] * 100, random_state=0)
    assert stats.kstest(spectrum(X), law.cdf).statistic < 0.012


def test_close_population_eigenvalues_share_one_bulk():
    assert len(generalized_marchenko_pastur(0.5, np.linspace(1, 3, 2000)).intervals) == 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: marchenko_pastur(0), "ratio"),
        (lambda: marchenko_pastur(1, variance=-1), "variance"),
        (lambda: generalized_marchenko_pastur(1, [1, -1]), "negative"),
        (lambda: generalized_marchenko_pastur(1, [1, 2], weights=[1]), "same length"),
    ],
)
def test_bad_parameters_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize(
    "law", [marchenko_pastur(0.5), semicircle(), tracy_widom(), largest_eigenvalue(9, 5)]
)
def test_a_law_takes_its_arguments_as_a_frozen_distribution_does(law):
    draws = law.rvs(2000, 0)
    assert draws.shape == (2000,)
    assert_allclose(law.stats("mvs"), [draws.mean(), draws.var(), stats.skew(draws)], atol=0.15)

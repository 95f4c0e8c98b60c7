import numpy as np
import pytest
from scipy import linalg

from rmtlearn._core.models.kernel_functions import gaussian
from rmtlearn._core.models.mixture import Mixture
from rmtlearn.semi_supervised import laplacian_scores
from rmtlearn.theory.semi_supervised import score_law

P = 784
PARABOLA = (1, -0.5, 1)
TOEPLITZ = (1 + 3 / np.sqrt(P)) * linalg.toeplitz(0.4 ** np.arange(P))
DIFFERENT_MEANS = ([304, 272], 3 * np.eye(2, P), [1, TOEPLITZ]), [48, 16]
DIFFERENT_SPREADS = ([288, 288], np.zeros((2, P)), [1, 1 + 5 / np.sqrt(P)]), [32, 32]
THREE_CLASSES = ([180] * 3, 4 * np.eye(3, P), None), [40, 30, 20]


def draws(setting, count):
    (sizes, means, covariances), n_labeled = setting
    pooled = Mixture.of(count * np.array(sizes), means, covariances)
    X, truth = pooled.sample(np.random.default_rng(0))
    truth = truth[::count]
    place = np.arange(len(truth)) - np.searchsorted(truth, truth)
    y = np.where(place < np.array(n_labeled)[truth], truth, -1)
    return [X[start::count] for start in range(count)], y, truth[y == -1]


@pytest.fixture(scope="module")
def different_means():
    return draws(DIFFERENT_MEANS, 8)


def leads(law):
    return law.means @ [-1, 1], np.sqrt(law.covariances @ [-1, 1] @ [-1, 1])


def assert_law_holds(setting, sample, **options):
    tables, y, truth = sample
    law = score_law(*setting[0], n_labeled=setting[1], **options)
    scores = P * np.array([laplacian_scores(X, y, **options)[y == -1] for X in tables])
    lead = scores[..., 1] - scores[..., 0]
    for group, (mean, spread) in enumerate(zip(*leads(law), strict=True)):
        # Each draw shifts all its rows alike, so the mean is known to a fraction of the spread.
        assert lead[:, truth == group].mean() == pytest.approx(mean, abs=0.35 * spread)
        assert lead[:, truth == group].std() == pytest.approx(spread, rel=0.17)
    assert np.mean(scores.argmax(axis=2) == truth) == pytest.approx(law.accuracy, abs=0.03)


@pytest.mark.parametrize(
    ("setting", "kernel", "beta", "means", "spreads", "accuracy"),
    [
        (DIFFERENT_MEANS, gaussian, 0, [-4.6, 13.7], [9.4, 10.6], 0.793),
        (DIFFERENT_MEANS, gaussian, 0.5, [-11.3, 6.9], [9.4, 10.6], 0.814),
        (DIFFERENT_SPREADS, gaussian, 0, [0, 0], [7.3, 7.9], 0.5),
        (DIFFERENT_SPREADS, PARABOLA, 0, [-9.4, 9.4], [9.0, 10.1], 0.838),
    ],
)
def test_law_has_its_known_values(setting, kernel, beta, means, spreads, accuracy):
    exponent = beta / np.sqrt(P)
    law = score_law(*setting[0], n_labeled=setting[1], kernel=kernel, degree_exponent=exponent)
    np.testing.assert_allclose(leads(law), [means, spreads], atol=0.06)
    assert law.accuracy == pytest.approx(accuracy, abs=1e-3)


@pytest.mark.parametrize("beta", [0, 0.5])
def test_law_matches_classes_with_different_means(different_means, beta):
    assert_law_holds(DIFFERENT_MEANS, different_means, degree_exponent=beta / np.sqrt(P))


@pytest.mark.parametrize("kernel", [gaussian, PARABOLA])
def test_law_matches_classes_with_different_spreads(kernel):
    assert_law_holds(DIFFERENT_SPREADS, draws(DIFFERENT_SPREADS, 8), kernel=kernel)


def test_law_gives_the_accuracy_of_three_classes():
    tables, y, truth = draws(THREE_CLASSES, 6)
    law = score_law(*THREE_CLASSES[0], n_labeled=THREE_CLASSES[1])
    guesses = np.array([laplacian_scores(X, y)[y == -1].argmax(axis=1) for X in tables])
    simulated = [np.mean(guesses[:, truth == group] == group) for group in range(3)]
    np.testing.assert_allclose(simulated, law.class_accuracies, atol=0.035)


def test_label_propagation_gives_every_row_to_one_class(different_means):
    (X, *_), y, _ = different_means
    law = score_law(*DIFFERENT_MEANS[0], n_labeled=[48, 16], degree_exponent=1)
    scores = P * laplacian_scores(X, y, degree_exponent=1)[y == -1]
    np.testing.assert_allclose(law.class_accuracies, [1, 0], atol=1e-6)
    assert not scores.argmax(axis=1).any()
    assert np.diff(scores).mean() == pytest.approx(leads(law)[0].mean(), rel=0.2)


def test_raw_scores_are_the_shares_of_the_labels(different_means):
    (X, *_), y, _ = different_means
    raw = laplacian_scores(X, y, normalize=False)[y == -1]
    np.testing.assert_allclose(raw.mean(axis=0), [0.75, 0.25], atol=0.02)
    assert not raw.argmax(axis=1).any()


@pytest.mark.parametrize("n_labeled", [[5], [0, 5], [5, 21], [20, 20], [2.5, 3]])
def test_impossible_label_counts_are_refused(n_labeled):
    with pytest.raises(ValueError, match="n_labeled"):
        score_law([20, 20], np.eye(2, 10), n_labeled=n_labeled)

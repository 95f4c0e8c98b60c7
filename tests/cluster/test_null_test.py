import numpy as np
import pytest
from scipy import stats

from rmtlearn.cluster._adaptive.null_test import gaussian_p_value
from rmtlearn.cluster._adaptive.splitting import split_scores


def test_false_alarms_on_one_gaussian_of_any_covariance():
    rng = np.random.default_rng(0)
    shapes = [(10, 30, 0), (30, 200, 1), (40, 3, 1), (60, 40, 3), (110, 1, 0), (110, 60, 0)]
    p_values = np.array(
        [
            gaussian_p_value(
                rng.standard_normal((n, p)) / np.arange(1, p + 1) ** (decay / 2), 0.01, rng
            )
            for n, p, decay in shapes * 50
        ]
    )
    assert np.mean(p_values < 0.01) <= 0.02
    assert 0.05 < np.mean(p_values < 0.2) < 0.25  # nor is it so cautious as to be useless


def test_the_gap_is_zero_for_a_gaussian_and_known_for_other_laws():
    ranks = (np.arange(20_000) + 0.5) / 20_000
    gaussian = stats.norm.ppf(ranks)
    two_groups = np.concatenate([gaussian[::2] - 4, gaussian[1::2] + 4])
    found = split_scores(np.column_stack([gaussian, ranks, two_groups, np.ones(20_000)]))
    # An even spread keeps 1/9 of its variance in three parts; two groups keep 1/17 in two.
    assert found == pytest.approx([0, np.log(0.167 * 9), np.log(0.340 * 17), 0], abs=0.2)
    assert abs(found[0]) < 0.01

"""The data sets of `rmtlearn demo`; none needs a download."""

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

from rmtlearn._core.typing import Array
from rmtlearn.datasets._mixtures import make_gaussian_mixture


def demo_sets(seed: int) -> dict[str, tuple[Array, Array]]:
    """Real images, two classes that differ only in covariance, and noise with no classes."""
    return {
        "handwritten digits": load_digits(return_X_y=True),
        "same mean, other spread": make_gaussian_mixture(
            [200, 200], np.zeros((2, 300)), [1, 1.4], random_state=seed
        ),
        "pure noise": make_gaussian_mixture([400], np.zeros((1, 300)), random_state=seed),
    }


def demo_table(n_rows: int, seed: int) -> tuple[pd.DataFrame, Array]:
    """Simulated loans, with numbers, categories and empty cells, and whether each was repaid."""
    rng = np.random.default_rng(seed)
    income, debt = rng.lognormal([10.5, 9], 0.5, (n_rows, 2)).T
    purpose = rng.choice(["car", "house", "study", "travel"], n_rows)
    log_odds = 3 * np.log(income / debt) - 3 - 2.5 * (purpose == "travel")
    table = pd.DataFrame(
        {
            "income": np.where(rng.random(n_rows) < 0.1, np.nan, income),
            "debt": debt,
            "purpose": pd.Categorical(purpose),
            "age": rng.integers(20, 70, n_rows),
            "region": pd.Categorical(rng.choice(["north", "south", "west"], n_rows)),
        }
    )
    return table, np.where(log_odds > rng.logistic(size=n_rows), "repaid", "unpaid")

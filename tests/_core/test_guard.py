"""New rows that are unlike the fitted ones, and columns that they lack."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone

from rmtlearn import TrustWarning
from rmtlearn.cluster import AdaptiveSpectralClustering
from rmtlearn.decomposition import SpikedPCA
from rmtlearn.feature_selection import FeatureTest
from rmtlearn.io import load_model, save_model
from rmtlearn.linear_model import LinearClassifier, RobustRidge
from rmtlearn.svm import LSSVMRegressor
from tests.supervised_checks import every_model, target_for

pytestmark = pytest.mark.filterwarnings("error::rmtlearn.TrustWarning")


def genes(n, seed=0, p=20):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(8, 1, (n, p)), index=[f"s{i}" for i in range(n)])
    return frame.add_prefix("g"), frame[0] - 8 + 0.5 * (frame[1] - 8) + rng.normal(0, 0.2, n)


@pytest.fixture(scope="module")
def ridge():
    return RobustRidge(random_state=0).fit(*genes(200))


@every_model
def test_every_model_objects_to_unlogged_values(model):
    (frame, signal), new = genes(80), genes(30, seed=1)[0]
    model = clone(model).fit(frame, target_for(model, signal))
    model.predict(new)
    with pytest.warns(TrustWarning) as caught:
        model.predict(2**new)
    assert "'g0', 'g1', 'g2' and 17 more have values far outside" in str(caught[0].message)
    assert "do not hold" in str(caught[0].message)


@pytest.mark.parametrize("n_new", [30, 1000])
@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda new: new.assign(g7=1000 * new.g7), "Column 'g7' has values far outside"),
        (lambda new: new.assign(g7=new.g7 / 1000), "Column 'g7' has"),
        (lambda new: new.assign(g7=8 + new.g7 / 1000), "Column 'g7' has a far smaller spread"),
        (lambda new: new + 2, "have shifted, by about 2"),
        (
            lambda new: new.mask((new.index == "s17")[:, None] & (new.columns == "g9"), 200),
            "Row 's17' has.*'g9'",
        ),
        (
            lambda new: new.mask(np.tile((new.index == "s3")[:, None], 20), 20 * new - 152),
            "Row 's3' has",
        ),
    ],
)
def test_what_is_unlike_is_named(ridge, change, words, n_new):
    new = change(genes(n_new, seed=1)[0])
    new.iloc[::3, 4] = np.nan
    with pytest.warns(TrustWarning) as caught:
        ridge.predict(new)
    assert re.search(words, str(caught[0].message))


@pytest.mark.parametrize("law", ["normal", "lognormal", "counts"])
def test_rows_from_the_same_source_seldom_raise_an_alarm(law):
    rng, alarms = np.random.default_rng(0), []
    for _ in range(10):
        X = rng.normal(size=(1100, 60)) + rng.normal(size=(1100, 1))
        X = {"normal": X, "lognormal": np.exp(X / 2), "counts": rng.poisson(np.exp(X / 2 - 2))}[law]
        with warnings.catch_warnings(action="ignore"):
            model = LinearClassifier("square", alpha=1, scaling=1).fit(X[:100], np.arange(100) % 2)
        for size in (1, 5, 30, 1000):
            with warnings.catch_warnings(record=True, action="always") as caught:
                model.predict(X[-size:])
            alarms.append(bool(caught))
    assert np.mean(alarms) <= 0.05


def test_columns_that_stop_moving_together_show_in_the_predictions():
    rng = np.random.default_rng(0)
    level, y = rng.normal(size=(2, 100))
    model = RobustRidge().fit(np.column_stack([level, level + 0.01 * y]), y)
    with pytest.warns(TrustWarning, match="Row 1 has predictions far beyond"):
        model.predict(np.array([[0.5, 0.5], [0.5, 1.0]]))


def test_sparse_rows_are_guarded():
    X = sparse.random_array((200, 30), density=0.3, rng=0, format="csr")
    model = LSSVMRegressor().fit(X[:100], X[:100] @ np.ones(30))
    model.predict(X[100:])
    with pytest.warns(TrustWarning, match="unlike the fitted"):
        model.predict(1000 * X[100:])


def test_a_category_spelled_another_way_is_named():
    frame, y = genes(60, p=3)
    frame["sex"] = ["f", "m"] * 30
    model = RobustRidge().fit(frame, y)
    with pytest.warns(TrustWarning, match="Column 'sex' has mostly new levels"):
        model.predict(frame.assign(sex=["F", "M"] * 30))


def test_absent_columns_are_weighed(ridge):
    new, effects = genes(50, seed=1)[0], ridge.coef_**2
    with pytest.warns(TrustWarning, match=r"lack 1 column \('g1'\), with \d+%") as caught:
        found = ridge.predict(new.drop(columns="g1"))
    share = int(str(caught[0].message).split("%")[0].split()[-1]) / 100
    assert share == pytest.approx(effects[1] / effects.sum(), abs=0.05)
    with pytest.warns(TrustWarning, match="'g1' has no value"):
        np.testing.assert_array_equal(found, ridge.predict(new.assign(g1=np.nan)))
    with pytest.raises(ValueError, match=r"'g0'.* of the model's weight"):
        ridge.predict(new.drop(columns="g0"))


@pytest.mark.parametrize("form", [pd.DataFrame, sparse.csr_array])
def test_a_column_with_no_value_is_named_if_it_carried_weight(form):
    (frame, signal), new = genes(200), genes(30, seed=1)[0]
    model = RobustRidge(random_state=0).fit(form(frame.to_numpy()), signal)
    model.predict(form(new.assign(g7=np.nan).to_numpy()))
    with pytest.warns(TrustWarning, match=r"'x0' has no value, and had (7[5-9]|8[0-5])% of"):
        model.predict(form(new.assign(g0=np.nan).to_numpy()))  # 1 of 1 + 0.5²


def test_a_row_with_no_value_is_named(ridge):
    new = genes(30, seed=1)[0]
    new.loc["s4"] = np.nan
    with pytest.warns(TrustWarning, match="Row 's4' has no value at all"):
        ridge.predict(new)


@pytest.mark.parametrize(
    ("model", "method"),
    [
        (AdaptiveSpectralClustering(random_state=0), "predict"),
        (SpikedPCA(), "transform"),
        (SpikedPCA(), "denoise"),
    ],
)
def test_saved_clusters_and_components_object_to_unlogged_values(model, method, tmp_path):
    old, new = genes(150)[0], genes(30, seed=1)[0]
    save_model(model.fit(old), tmp_path / "model.rmt")
    apply = getattr(load_model(tmp_path / "model.rmt"), method)
    apply(old), apply(new)
    with pytest.warns(TrustWarning, match="'g0', 'g1', 'g2' and 17 more have values far outside"):
        apply(2**new)


def test_columns_labeled_by_numbers_are_put_in_the_fitted_order(tmp_path):
    frame, signal = genes(100)
    frame.columns = 7000 + 3 * np.arange(20)
    for model, method in [(RobustRidge(), "predict"), (SpikedPCA(), "denoise")]:
        save_model(model.fit(frame, signal), tmp_path / "model.rmt")
        apply = getattr(load_model(tmp_path / "model.rmt"), method)
        np.testing.assert_allclose(apply(frame.iloc[:, ::-1]), apply(frame.to_numpy()))
        with pytest.warns(TrustWarning, match="no column labeled 1, so the columns were matched"):
            apply(frame.rename(columns={7000: 1}))


@pytest.mark.parametrize("model", [RobustRidge(), FeatureTest()])
def test_targets_with_the_rows_ids_in_another_order_are_cautioned(model):
    frame, signal = genes(60)
    model.fit(frame, signal.reset_index(drop=True))
    with pytest.warns(TrustWarning) as caught:
        model.fit(frame, signal.sort_index())
    assert "pass y.loc[X.index]" in str(caught[0].message)


def test_a_target_in_far_smaller_units_than_another_is_cautioned():
    frame, signal = genes(60)
    with pytest.warns(TrustWarning, match="Column 1 of y varies 1,000 times less than column 0"):
        LSSVMRegressor(random_state=0).fit(frame, np.outer(signal, [1000, 1]))

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

pytest.importorskip("pyriemann")

from pyriemann.classification import MDM
from pyriemann.estimation import Covariances

from rmtlearn import TrustWarning
from rmtlearn.covariance import NonlinearShrinkage
from rmtlearn.integrations.pyriemann import nonlinear_shrinkage, robust_covariance


def epochs(n_epochs, n_channels=24, n_times=96):
    """Band-passed sources, mixed in one of two ways, with fewer effective samples than channels."""
    rng, y = np.random.default_rng(0), np.arange(n_epochs) % 2
    band = signal.butter(4, [8, 30], "bandpass", fs=256, output="sos")
    sources = signal.sosfiltfilt(band, rng.standard_normal((n_epochs, n_channels, 3 * n_times)))
    mixing = np.eye(n_channels) + 0.1 * rng.standard_normal((2, n_channels, n_channels))
    return mixing[y] @ sources[..., n_times:-n_times], y


@pytest.mark.filterwarnings("ignore:These rows show less")
@pytest.mark.filterwarnings("error:Consecutive rows")
@pytest.mark.parametrize("estimator", [nonlinear_shrinkage, robust_covariance])
def test_mdm_tells_filtered_epochs_apart(estimator):
    pipeline = pickle.loads(pickle.dumps(make_pipeline(Covariances(estimator=estimator), MDM())))
    assert cross_val_score(pipeline, *epochs(16), cv=2).mean() > 0.9


def test_channels_are_the_features_and_other_cautions_pass():
    X = np.random.default_rng(0).standard_normal((2, 5, 60))
    found = Covariances(estimator=nonlinear_shrinkage, standardize=False).transform(X)
    assert_allclose(found[1], NonlinearShrinkage(standardize=False).fit(X[1].T).covariance_)
    with pytest.warns(TrustWarning, match="span only 4"):
        nonlinear_shrinkage(X[0] - X[0].mean(axis=0))

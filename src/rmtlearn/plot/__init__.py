"""Pictures of spectra and fitted models. Each function draws on one axes and returns it."""

from rmtlearn.plot._clustering import cluster_gaps, cluster_markers, cluster_tree
from rmtlearn.plot._counts import marker_genes
from rmtlearn.plot._covariance import correlations, outlier_distances
from rmtlearn.plot._ensemble import feature_importances, member_weights
from rmtlearn.plot._features import p_value_histogram, top_features, volcano
from rmtlearn.plot._forecast import backtest, backtest_errors, forecast, memory_curve
from rmtlearn.plot._graph import adjacency, graph_spectrum, network
from rmtlearn.plot._groups import embedding, group_sizes
from rmtlearn.plot._random_features import learning_curve
from rmtlearn.plot._risk import value_at_risk_backtest, volatility_backtest
from rmtlearn.plot._scree import scree
from rmtlearn.plot._spectra import eigenvalue_shrinkage, row_distances, spectrum
from rmtlearn.plot._supervised import (
    confusion,
    predicted_error,
    residuals,
    score_histograms,
    tuning_path,
)

__all__ = [
    "adjacency",
    "backtest",
    "backtest_errors",
    "cluster_gaps",
    "cluster_markers",
    "cluster_tree",
    "confusion",
    "correlations",
    "eigenvalue_shrinkage",
    "embedding",
    "feature_importances",
    "forecast",
    "graph_spectrum",
    "group_sizes",
    "learning_curve",
    "marker_genes",
    "member_weights",
    "memory_curve",
    "network",
    "outlier_distances",
    "p_value_histogram",
    "predicted_error",
    "residuals",
    "row_distances",
    "score_histograms",
    "scree",
    "spectrum",
    "top_features",
    "tuning_path",
    "value_at_risk_backtest",
    "volatility_backtest",
    "volcano",
]

"""The classes that a model file may name. Nothing else is ever constructed from one.

A kind's name, and the names of its fields, are part of the format and never change. If a class
moves or is renamed, change only its entry here. A field that is added needs a default.
"""

from pkgutil import resolve_name

# The kind of an estimator is its public name. This gives its package.
ESTIMATORS = {
    "AdaptiveSpectralClustering": "cluster",
    "AutoClassifier": "ensemble",
    "AutoRegressor": "ensemble",
    "CountClustering": "cluster",
    "CountPCA": "decomposition",
    "EchoStateForecaster": "neural_network",
    "EchoStateRegressor": "neural_network",
    "FeatureTest": "feature_selection",
    "LinearClassifier": "linear_model",
    "LSSVMClassifier": "svm",
    "LSSVMRegressor": "svm",
    "NonlinearShrinkage": "covariance",
    "OutlierDetector": "covariance",
    "RandomFeatureClassifier": "neural_network",
    "RandomFeatureRegressor": "neural_network",
    "RandomFeatures": "neural_network",
    "RiskForecaster": "covariance",
    "RobustCovariance": "covariance",
    "RobustRidge": "linear_model",
    "SemiSupervisedClassifier": "semi_supervised",
    "SpikedPCA": "decomposition",
}

# What predictors and summaries are made of. Each keeps its arguments as attributes, and no more.
RECORDS = {
    "summary": "_core.reporting.summary:Summary",
    "listing": "_core.reporting.summary:Listing",
    # Maps from rows to rows
    "amplitudes": "_core.prepare.curves:Amplitudes",
    "band-energy": "_core.prepare.views:BandEnergy",
    "category": "_core.data.frames:Category",
    "center-rows": "_core.prepare.maps:CenterRows",
    "chain": "_core.prepare.maps:Chain",
    "column-selection": "feature_selection._feature_test:ColumnSelection",
    "direction-and-length": "_core.prepare.maps:DirectionAndLength",
    "encode": "_core.prepare.encode:Encode",
    "fill": "_core.prepare.maps:Fill",
    "project": "_core.prepare.maps:Project",
    "quantiles": "_core.prepare.curves:Quantiles",
    "ranks": "_core.prepare.columns:Ranks",
    "rescale": "_core.prepare.maps:Rescale",
    "select": "_core.prepare.columns:Select",
    "signed-root": "_core.prepare.maps:SignedRoot",
    "slopes": "_core.prepare.curves:Slopes",
    "soft-clip": "_core.prepare.columns:SoftClip",
    "storage": "_core.prepare.maps:Storage",
    "unit-rows": "_core.prepare.maps:UnitRows",
    "view": "_core.prepare.views:View",
    # Classifiers and regressors
    "blend": "ensemble._blend:Blend",
    "calibration": "_core.assess.calibration:Calibration",
    "class-predictor": "_core.assess.predictor:ClassPredictor",
    "class-sets": "_core.assess.conformal:ClassSets",
    "envelope": "_core.assess.guard:Envelope",
    "exponential": "ensemble._log_target:Exponential",
    "intervals": "_core.assess.conformal:Intervals",
    "kernel": "_core.linalg.kernels:Kernel",
    "kernel-machine": "_core.ridge.machine:Machine",
    "neighbor-vote": "semi_supervised._induction:NeighborVote",
    "noise-scale": "_core.assess.noise_scale:NoiseScale",
    "random-features": "neural_network._random_features.transformer:DrawnLayer",
    "random-layer": "neural_network._random_features.layer:Layer",
    "random-layer-shape": "neural_network._random_features.shape:Shape",
    "trees": "ensemble._trees:Trees",
    "value-predictor": "_core.assess.predictor:ValuePredictor",
    "weighted-mean": "ensemble._blend:WeightedMean",
    # Covariance and outliers
    "gaussian": "covariance._gaussian:FactoredGaussian",
    "risk-backtest": "covariance._risk.volatility:Backtest",
    "risk-model": "covariance._risk.model:RiskModel",
    "risk-tail": "covariance._risk.volatility:Tail",
    "outlier-neighborhoods": "covariance._outlyingness:Neighborhoods",
    "outlier-kernel-ridge": "covariance._outlyingness:KernelRidgeFactor",
    "outlier-test": "covariance._outlier_detector:OutlierTest",
    "outlyingness": "covariance._outlyingness:Outlyingness",
    # Components and clusters
    "cluster-channels": "cluster._adaptive.channels:Channels",
    "cluster-prototypes": "cluster._prototypes:Prototypes",
    "cluster-shapes": "cluster._adaptive.channels:Shapes",
    "count-assigner": "cluster._counts.assign:CountAssigner",
    "count-denoiser": "decomposition._count_denoiser:CountDenoiser",
    "count-discriminant": "cluster._counts.assign:Discriminant",
    "count-projection": "_core.counts.projection:CountProjection",
    "soft-unit-rows": "cluster._counts.assign:SoftUnitRows",
    "denoiser": "decomposition._denoiser:Denoiser",
    "derived-columns": "decomposition._derived:DerivedColumns",
    "marchenko-pastur": "theory._laws.marchenko_pastur:MarchenkoPastur",
    # Sequences
    "analogues": "neural_network._echo_state.analogues:AnaloguePart",
    "damped-trend": "neural_network._echo_state.trend:DampedTrend",
    "error-band": "neural_network._echo_state.uncertainty:Band",
    "forecast-predictor": "neural_network._echo_state.predictor:ForecastPredictor",
    "guarded-part": "neural_network._echo_state.network:Guarded",
    "known-effects": "neural_network._echo_state.effects:Effects",
    "lag-model": "neural_network._echo_state.linear:LagModel",
    "last-value": "neural_network._echo_state.linear:LastValue",
    "leverage": "_core.ridge.folds:Leverage",
    "memory": "neural_network._echo_state.memory:Memory",
    "own-past": "neural_network._echo_state.linear:OwnPast",
    "reservoir": "neural_network._echo_state.reservoir:Reservoir",
    "reservoir-design": "neural_network._echo_state.reservoir:Design",
    "reservoir-part": "neural_network._echo_state.reservoir:ReservoirPart",
    "sequence-network": "neural_network._echo_state.network:Network",
    "sequence-predictor": "neural_network._echo_state.predictor:SequencePredictor",
    "series-scale": "neural_network._echo_state.steps:Scale",
}

# By name, so that a model loads only the packages that it needs.
_PLACES = RECORDS | {name: f"{package}:{name}" for name, package in ESTIMATORS.items()}
_RECORD_KINDS = {f"rmtlearn.{place}": kind for kind, place in RECORDS.items()}


class UnknownKindError(LookupError):
    """A file names a kind that is not listed here."""


def class_of(kind: str) -> type:
    if kind not in _PLACES:
        raise UnknownKindError(f"part of the kind {kind!r:.60}")
    return resolve_name(f"rmtlearn.{_PLACES[kind]}")


def kind_of(cls: type) -> str | None:
    """None for any class that is not listed, even a subclass of one that is."""
    if cls.__name__ in ESTIMATORS and cls is class_of(cls.__name__):
        return cls.__name__
    return _RECORD_KINDS.get(f"{cls.__module__}:{cls.__qualname__}")

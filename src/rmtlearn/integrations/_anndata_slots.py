"""Put results where scanpy looks for them, in types that `write_h5ad` can store."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rmtlearn._core.data.blocks import gather
from rmtlearn._core.reporting.summary import Summary
from rmtlearn._core.typing import Array, Matrix
from rmtlearn.cluster import CountClustering
from rmtlearn.decomposition import CountPCA, SpikedPCA


def store_components(
    adata: Any, model: CountPCA | SpikedPCA, scores: Matrix, key: str | None = None, **params: Any
) -> None:
    """As `sc.pp.pca` does."""
    adata.obsm[key or "X_pca"] = _two_or_more(gather(scores))
    adata.varm[key or "PCs"] = _two_or_more(model.components_.T)
    adata.uns[key or "pca"] = record_of(model.summary(), params) | {
        "variance": _two_or_more(model.explained_variance_[None])[0],
        "variance_ratio": _two_or_more(model.explained_variance_ratio_[None])[0],
    }


def store_labels(adata: Any, labels: Array, summary: Summary, key: str, **params: Any) -> None:
    """As `sc.tl.leiden` does."""
    names = list(map(str, range(summary.facts["n_clusters"])))
    adata.obs[key] = pd.Categorical.from_codes(gather(labels), names)
    adata.uns[key] = record_of(summary, params)
    for of_earlier_labels in (f"{key}_colors", f"dendrogram_{key}"):
        adata.uns.pop(of_earlier_labels, None)


def store_clusters(adata: Any, model: CountClustering, key: str, **params: Any) -> None:
    """The labels, the scores behind them, and the markers as `sc.tl.rank_genes_groups` has them."""
    store_labels(adata, model.labels_, model.summary(), key, **params)
    scores = _two_or_more(model.embedding_)
    if "X_pca" not in adata.obsm or np.array_equal(adata.obsm["X_pca"], adata.obsm.get(f"X_{key}")):
        adata.obsm["X_pca"] = scores.copy()
    adata.obsm[f"X_{key}"] = scores
    ranked = np.lexsort((-model.log2_fold_changes_, model.p_values_))
    fields = {
        "names": np.tile(adata.var_names.to_numpy(object), (model.n_clusters_, 1)),
        "scores": np.maximum(-special.ndtri(model.p_values_.clip(np.finfo(float).tiny)), 0),
        "pvals": model.p_values_,
        "pvals_adj": model.q_values_,
        "logfoldchanges": model.log2_fold_changes_,
    }
    groups = list(adata.obs[key].cat.categories)
    settings = {"groupby": key, "reference": "rest", "method": "gene splitting", "use_raw": False}
    adata.uns[f"{key}_markers"] = {
        name: np.rec.fromarrays(
            np.take_along_axis(values, ranked, axis=1), [(group, values.dtype) for group in groups]
        )
        for name, values in fields.items()
    } | {"params": _given(settings | {"layer": params.get("layer")})}


def record_of(summary: Summary, params: dict[str, Any]) -> dict[str, Any]:
    """A summary's words and figures, with the settings that led to them."""
    facts = {
        name: fact
        for name, fact in summary.facts.items()
        if not isinstance(fact, tuple | list | dict)
    }
    return {**_given(facts), "summary": str(summary), "params": _given(params)}


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _two_or_more(columns: Array) -> Array:
    """Scanpy's plots need two columns."""
    return np.pad(columns, [(0, 0), (0, max(2 - columns.shape[1], 0))])

"""`CountPCA` and `CountClustering` in scanpy's manner: they read an AnnData, and write to it."""

from typing import TYPE_CHECKING, Any, Literal

from rmtlearn._core.typing import Matrix, Seed
from rmtlearn.cluster import CountClustering
from rmtlearn.decomposition import CountPCA
from rmtlearn.integrations._anndata_slots import store_clusters, store_components

if TYPE_CHECKING:
    from anndata import AnnData

__all__ = ["cluster", "pca"]


def pca(
    adata: "AnnData",
    n_components: int | Literal["auto"] = "auto",
    *,
    layer: str | None = None,
    batch_key: str | None = None,
    key_added: str | None = None,
    significance: float = 0.01,
    copy: bool = False,
) -> "AnnData | None":
    """Find the real components of raw counts, in place of normalizing, logging and `sc.pp.pca`.

    It writes the scores to `obsm["X_pca"]`, the components to `varm["PCs"]`, and their variances,
    the test and the summary to `uns["pca"]`. If "auto" finds under two, columns of zeros make up
    two, so that plots still work; `uns["pca"]["n_components"]` has the number found.

    Parameters
    ----------
    adata : AnnData
        Cells by genes. It may be backed, or hold a Dask array.
    n_components : int or "auto"
        How many components to keep. "auto" keeps those that stand above the noise.
    layer : str, optional
        The layer that holds the raw counts; by default, X.
    batch_key : str, optional
        The column of `obs` that holds each cell's batch.
    key_added : str, optional
        One key for `obsm`, `varm` and `uns`, in place of the three above.
    significance : float
        A bound on the chance of finding a component in noise.
    copy : bool
        Whether to return a copy, and leave `adata` as it is.

    Returns
    -------
    AnnData or None
        The copy, if one was asked for.

    Examples
    --------
    >>> from anndata import AnnData
    >>> from rmtlearn.datasets import make_counts
    >>> from rmtlearn.integrations.anndata import pca
    >>> adata = AnnData(make_counts([100, 100, 100, 100], 500, random_state=0)[0])
    >>> pca(adata)
    >>> adata.obsm["X_pca"].shape
    (400, 3)
    """
    X, batch = _counts_and_batch(adata, layer, batch_key)
    model = CountPCA(n_components, significance=significance)
    scores = model.fit_transform(X, batch=batch)
    adata = adata.copy() if copy else adata
    model.feature_names_in_ = adata.var_names.to_numpy()
    store_components(adata, model, scores, key_added, layer=layer, batch_key=batch_key)
    return adata if copy else None


def cluster(
    adata: "AnnData",
    n_clusters: int | Literal["auto"] = "auto",
    *,
    layer: str | None = None,
    batch_key: str | None = None,
    key_added: str = "cluster",
    significance: float = 0.01,
    random_state: Seed = 0,
    copy: bool = False,
) -> "AnnData | None":
    """Cluster cells from their raw counts, and test for marker genes. No earlier step is needed.

    With the default key, it writes the clusters to `obs["cluster"]`, the scores that were clustered
    to `obsm["X_cluster"]`, and the tests and the summary to `uns["cluster"]`. The markers go to
    `uns["cluster_markers"]`, in the form of `sc.tl.rank_genes_groups`. The scores also become
    `obsm["X_pca"]`, unless another function wrote that.

    Parameters
    ----------
    adata : AnnData
        Cells by genes. It may be backed, or hold a Dask array.
    n_clusters : int or "auto"
        "auto" gives the groups that have gaps between them, or one cluster if there are none.
    layer : str, optional
        The layer that holds the raw counts; by default, X.
    batch_key : str, optional
        The column of `obs` that holds each cell's batch.
    key_added : str
        The key of the results.
    significance : float
        The level of the tests for components and for gaps.
    random_state : int, Generator or RandomState, optional
        The seed.
    copy : bool
        Whether to return a copy, and leave `adata` as it is.

    Returns
    -------
    AnnData or None
        The copy, if one was asked for.

    Examples
    --------
    >>> from anndata import AnnData
    >>> from rmtlearn.datasets import make_counts
    >>> from rmtlearn.integrations.anndata import cluster
    >>> adata = AnnData(make_counts([200, 100], 500, random_state=0)[0])
    >>> cluster(adata)
    >>> adata.obs["cluster"].value_counts().to_dict()
    {'0': 200, '1': 100}
    """
    X, batch = _counts_and_batch(adata, layer, batch_key)
    model = CountClustering(n_clusters, significance=significance, random_state=random_state)
    model.fit(X, batch=batch)
    adata = adata.copy() if copy else adata
    model.feature_names_in_ = adata.var_names.to_numpy()
    store_clusters(adata, model, key_added, layer=layer, batch_key=batch_key)
    return adata if copy else None


def _counts_and_batch(
    adata: "AnnData", layer: str | None, batch_key: str | None
) -> tuple[Matrix, Any]:
    if not hasattr(adata, "var_names"):
        raise TypeError(
            f"adata must be an AnnData; got {type(adata).__name__}. For a matrix, use CountPCA or "
            "CountClustering."
        )
    X = adata.X if layer is None else adata.layers.get(layer)
    if X is None:
        missing = "X" if layer is None else f"layer {layer!r}"
        raise ValueError(f"adata has no {missing}; its layers are {list(adata.layers)}.")
    if batch_key is not None and batch_key not in adata.obs:
        raise ValueError(f"obs has no column {batch_key!r}; it has {list(adata.obs)}.")
    return X, None if batch_key is None else adata.obs[batch_key]

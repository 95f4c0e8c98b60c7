import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

from rmtlearn import TrustWarning
from rmtlearn.cluster import CountClustering
from rmtlearn.datasets import make_counts
from rmtlearn.decomposition import CountPCA, SpikedPCA
from rmtlearn.integrations.anndata import cluster, pca

anndata = pytest.importorskip("anndata")

X, KINDS, BATCH = make_counts([90, 70, 50], 200, n_batches=2, fold_change=6, random_state=0)


@pytest.fixture
def adata():
    obs = pd.DataFrame({"plate": pd.Categorical.from_codes(BATCH, ["a", "b"])}).rename(index=str)
    var = pd.DataFrame(index=[f"gene{j}" for j in range(200)])
    return anndata.AnnData(X.log1p(), obs, var, layers={"counts": X.copy()})


def saved(adata, folder, **how):
    adata.write_h5ad(folder / "cells.h5ad")
    return anndata.read_h5ad(folder / "cells.h5ad", **how)


def test_pca_fills_the_slots_of_scanpy(adata, tmp_path):
    assert pca(adata, layer="counts", batch_key="plate") is None
    back, expected = saved(adata, tmp_path), CountPCA().fit(X, batch=BATCH)
    assert_allclose(back.obsm["X_pca"], expected.transform(X, batch=BATCH))
    assert_allclose(back.varm["PCs"], expected.components_.T)
    assert_allclose(back.uns["pca"]["variance_ratio"], expected.explained_variance_ratio_)
    assert back.uns["pca"]["params"] == {"layer": "counts", "batch_key": "plate"}
    assert back.uns["pca"]["summary"].startswith("2 components")


def test_clusters_and_markers_survive_a_file(adata, tmp_path):
    adata.obsm["X_pca"] = np.ones((210, 2))
    result = cluster(adata, layer="counts", batch_key="plate", key_added="kind", copy=True)
    assert "kind" not in adata.obs
    back = saved(result, tmp_path)
    assert adjusted_rand_score(KINDS, back.obs["kind"]) == 1
    assert (back.uns["kind"]["n_clusters"], back.obsm["X_kind"].shape) == (3, (210, 2))
    assert (back.obsm["X_pca"] == 1).all()
    markers = back.uns["kind_markers"]
    assert {int(name[4:]) // 25 for name in markers["names"]["1"][:15]} == {1}
    assert markers["pvals_adj"]["1"][:15].max() < 0.01 < markers["pvals_adj"]["1"][40:].min()


def test_noise_still_has_two_columns_to_plot(tmp_path):
    noise = anndata.AnnData(make_counts([100], 100, random_state=0)[0])
    pca(noise)
    cluster(noise)
    back = saved(noise, tmp_path)
    assert (back.uns["pca"]["n_components"], back.obsm["X_pca"].shape) == (0, (100, 2))
    assert list(back.obs["cluster"].cat.categories) == ["0"]


def test_a_backed_file_gives_the_same_clusters(adata, tmp_path):
    adata.X = X
    backed = saved(adata, tmp_path, backed="r")
    for cells in (adata, backed):
        cluster(cells, batch_key="plate")
    assert_array_equal(backed.obs["cluster"], adata.obs["cluster"])
    backed.file.close()
    adata.X = X.tocsc()
    with pytest.raises(ValueError, match="stored by columns"):
        pca(saved(adata, tmp_path, backed="r"))


def test_estimators_take_an_anndata_or_say_what_to_call(adata):
    adata.X = X
    model = CountClustering(random_state=0).fit(adata, batch="plate")
    assert model.summary().to_dict()["clusters"][0]["markers"][0].startswith("gene")
    assert_array_equal(model.predict(adata[:50], batch="plate"), model.labels_[:50])
    with pytest.raises(ValueError, match="gene0"):
        model.predict(adata[:, 1:], batch="plate")
    with pytest.raises(TypeError, match=r"adata\.X"):
        SpikedPCA().fit(adata)


def test_mistakes_name_their_cause(adata):
    with pytest.warns(TrustWarning, match="in a layer"):
        pca(adata)
    with pytest.raises(ValueError, match=r"no layer 'raw'.*counts"):
        pca(adata, layer="raw")
    with pytest.raises(ValueError, match=r"no column 'day'.*plate"):
        cluster(adata, batch_key="day")


@pytest.mark.filterwarnings("ignore")
def test_scanpy_plots_the_results(adata, tmp_path):
    sc = pytest.importorskip("scanpy")
    pca(adata, layer="counts", batch_key="plate")
    cluster(adata, layer="counts", batch_key="plate")
    back = saved(adata, tmp_path)
    ax = sc.pl.pca(back, color="cluster", annotate_var_explained=True, show=False)
    assert_allclose(
        np.sort(ax.collections[0].get_offsets()[:, 0]), np.sort(back.obsm["X_pca"][:, 0])
    )
    axes = sc.pl.rank_genes_groups_dotplot(back, key="cluster_markers", n_genes=2, show=False)
    assert len(axes["mainplot_ax"].get_xticklabels()) == 6
    found = sc.get.rank_genes_groups_df(back, "0", key="cluster_markers", pval_cutoff=0.05)
    assert 20 <= len(found) <= 27


def test_a_second_run_replaces_what_the_first_left(adata):
    cluster(adata, layer="counts")
    adata.uns["dendrogram_cluster"] = {}
    cluster(adata, layer="counts", batch_key="plate")
    assert_array_equal(adata.obsm["X_pca"], adata.obsm["X_cluster"])
    assert "dendrogram_cluster" not in adata.uns


def test_new_cells_genes_are_matched_by_name(adata):
    adata.X = X
    model = CountClustering(random_state=0).fit(adata, batch="plate")
    assert_array_equal(model.predict(adata[:, ::-1].copy(), batch="plate"), model.labels_)

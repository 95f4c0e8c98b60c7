"""CountPCA and CountClustering beside scanpy's recipe, with Harmony for batches."""

from importlib.util import find_spec

import numpy as np
from scipy import sparse, stats
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import Table, measure
from rmtlearn.cluster import CountClustering
from rmtlearn.datasets import make_counts
from rmtlearn.decomposition import CountPCA

CELLS = [
    "mix3_two_protocols",
    "mix5_three_plates",
    "rnamix_two_protocols",
    "pbmc_facs",
    "worm_neurons",
]
RESOLUTIONS = [0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0, 1.5]
HAS_SCANPY = all(map(find_spec, ["scanpy", "igraph", "harmonypy"]))
RECIPE = (
    "scanpy's recipe is normalize_total, log1p, 2,000 variable genes, 50 components, Harmony if "
    "there are batches, 15 neighbors and Leiden."
)


def real_cells(data):
    """Yield (name, counts, labels, batch or None) for each set that is present."""
    for name in CELLS:
        if path := data.path(f"cells/{name}.npz"):
            arrays = np.load(path)
            batch = arrays["batch"] if len(set(arrays.get("batch", ()))) > 1 else None
            yield name, sparse.csr_array(sparse.load_npz(path)), arrays["y"], batch


def scanpy_graph(X, batch=None):
    import harmonypy
    import scanpy as sc

    cells = sc.AnnData(sparse.csr_matrix(X, dtype=np.float32, copy=True))
    sc.pp.normalize_total(cells)
    sc.pp.log1p(cells)
    if batch is not None:
        cells.obs["batch"] = batch.astype(str)
    key = None if batch is None else "batch"
    sc.pp.highly_variable_genes(cells, n_top_genes=2000, batch_key=key)
    sc.pp.pca(cells, 50)
    if batch is not None:
        scores = cells.obsm["X_pca"].astype(float)
        mixed = np.asarray(harmonypy.run_harmony(scores, cells.obs, "batch", verbose=False).Z_corr)
        cells.obsm["X_pca"] = mixed if len(mixed) == len(scores) else mixed.T
    sc.pp.neighbors(cells, 15, use_rep="X_pca")
    return cells


def leiden(cells, resolution=1.0):
    import scanpy as sc

    sc.tl.leiden(cells, resolution=resolution, flavor="igraph", n_iterations=2)
    return cells.obs["leiden"].cat.codes.to_numpy()


def warm_up(n_cells=200):
    """Compile scanpy's loops, so that its times do not count that."""
    if HAS_SCANPY:
        leiden(
            scanpy_graph(make_counts([n_cells], 2100, depth=100, dispersion=0, random_state=0)[0])
        )


def with_averages(table):
    rows = list(table.rows)
    for name, average in [("mean", np.mean), ("median", np.median)] * bool(rows):
        figures = [key for key, value in rows[0].items() if isinstance(value, float)]
        table.rows.append({"data": name} | {k: average([row[k] for row in rows]) for k in figures})
    return table


def accuracy_row(name, X, y, batch):
    def ours(n_clusters, seed):
        return CountClustering(n_clusters, random_state=seed).fit(X, batch=batch).labels_

    k = len(set(y))
    runs = [measure(lambda seed=seed: ours("auto", seed)) for seed in range(3)]
    row = {
        "data": name,
        "classes": k,
        "found": ", ".join(str(run.result.max() + 1) for run in runs),
        "auto": np.mean([adjusted_rand_score(y, run.result) for run in runs]),
        "k given": np.mean([adjusted_rand_score(y, ours(k, seed)) for seed in range(3)]),
    }
    if HAS_SCANPY:
        graph = measure(lambda: scanpy_graph(X, batch))
        default = measure(lambda: leiden(graph.result))
        cuts = [leiden(graph.result, resolution) for resolution in RESOLUTIONS]
        indices = [adjusted_rand_score(y, labels) for labels in cuts]
        row["scanpy"] = adjusted_rand_score(y, default.result)
        row["scanpy, k given"] = indices[np.argmin([abs(cut.max() + 1 - k) for cut in cuts])]
        row["scanpy, hindsight"] = max(indices)
        row["scanpy, s"] = graph.seconds + default.seconds
    return row | {"auto, s": np.median([run.seconds for run in runs])}


def accuracy(data):
    warm_up()
    table = Table(
        "CountClustering: real cells",
        f"Adjusted Rand index, as the mean of three seeds, with the batches given. {RECIPE} It "
        'runs at resolution 1; "k given" takes the resolution, of nine, whose count of clusters is '
        'nearest the truth, and "hindsight" the one with the best index. Our time includes the '
        "markers. The method was designed on these five sets. The data are those of Tian et al. "
        "(2019), Zheng et al. (2017) and Cao et al. (2017), cut to 4,000 genes.",
        [accuracy_row(*cells) for cells in real_cells(data)],
    )
    return with_averages(table)


def null_like(X, noise, rng):
    """Independent counts with the depths of 400 of the cells, and the means of half the genes."""
    depths = rng.choice(X.sum(axis=1), 400, replace=False)
    means = np.outer(depths, rng.choice(X.sum(axis=0) / X.sum(), X.shape[1] // 2, replace=False))
    if noise != "Poisson":
        dispersion = 0.3 if noise == "dispersion 0.3" else rng.lognormal(-1, 1, means.shape[1])
        means *= rng.gamma(1 / dispersion, dispersion, means.shape)
    return sparse.csr_array(rng.poisson(means))


def no_structure(data):
    table = Table(
        "CountClustering: simulated noise",
        "Independent counts, 400 × 2,000, with the depths and gene means of each real set; four "
        'draws a set, and one for scanpy. "By gene" is negative binomial with log-normal '
        "dispersions of median 0.37.",
    )
    sets, rng = [X for _, X, _, _ in real_cells(data)], np.random.default_rng(0)
    for noise in ["Poisson", "dispersion 0.3", "dispersion by gene"] * bool(sets):
        nulls = [null_like(X, noise, rng) for X in sets for _ in range(4)]
        fits = [CountClustering(random_state=0).fit(X) for X in nulls]
        row = {
            "noise": noise,
            "rank 0": f"{sum(fit.n_components_ == 0 for fit in fits)} of {len(fits)}",
            "one cluster": f"{sum(fit.n_clusters_ == 1 for fit in fits)} of {len(fits)}",
        }
        if HAS_SCANPY:
            whole = [leiden(scanpy_graph(X)).max() == 0 for X in nulls[::4]]
            row["one cluster, scanpy"] = f"{sum(whole)} of {len(whole)}"
        table.rows.append(row)
    return table


def rank_sum_markers(X, labels):
    """The usual test, on the cells that made the clusters: Wilcoxon's on logged counts."""
    logged = np.log1p(X.toarray() / X.sum(axis=1)[:, None] * np.median(X.sum(axis=1)))
    tests = (
        stats.mannwhitneyu(logged[labels == k], logged[labels != k], alternative="greater")
        for k in range(labels.max() + 1)
    )
    return [np.flatnonzero(stats.false_discovery_control(test.pvalue) <= 0.05) for test in tests]


def markers(data):
    def count(found, labels, kinds, n_markers):
        """True and false markers; a cluster's true ones are those of its commonest kind."""
        owners = [np.bincount(kinds[labels == k]).argmax() for k in range(len(found))]
        true = sum(
            np.sum(np.isin(f, np.arange(n_markers) + k * n_markers))
            for f, k in zip(found, owners, strict=True)
        )
        return [true, sum(map(len, found)) - true]

    table = Table(
        "CountClustering: simulated markers",
        "Genes with q ≤ 0.05, as the mean of five draws of 500 genes. Pure noise is forced into "
        'clusters, and has no true marker. "Wilcoxon" is the usual rank-sum test on logged counts, '
        "given the same clusters.",
    )
    cases = [
        ("noise, 2 clusters", [1000], 2, 0),
        ("noise, 5 clusters", [1000], 5, 0),
        ("3 kinds, 75 markers", [400, 200, 40], 3, 25),
    ]
    for name, sizes, k, n_markers in cases:
        for dispersion in (0, 0.5):
            counts = []
            for seed in range(5):
                settings = {"n_markers": n_markers, "dispersion": dispersion, "random_state": seed}
                X, kinds, _ = make_counts(sizes, 500, **settings)
                model = CountClustering(k, random_state=0).fit(X)
                both = (model.markers_, rank_sum_markers(X, model.labels_))
                counts.append([count(found, model.labels_, kinds, n_markers) for found in both])
            columns = ["true", "false", "Wilcoxon, true", "Wilcoxon, false"]
            figures = dict(zip(columns, np.mean(counts, axis=0).ravel(), strict=True))
            table.rows.append({"cells": name, "dispersion": str(dispersion), **figures})
    return table


def denoising_row(name, X, batch):
    seen = X.copy()
    seen.data = np.random.default_rng(0).binomial(X.data.astype(int), 0.5)
    held = (X - seen).toarray()
    plain = CountPCA(0).fit(seen, batch=batch).denoise(seen, batch=batch)
    ours = CountPCA().fit(seen, batch=batch).denoise(seen, batch=batch)
    seen, weights = seen.toarray(), 1 / (X.mean(axis=0) + 1e-9)
    size = seen.sum(axis=1, keepdims=True) / np.median(seen.sum(axis=1))
    pca = PCA(50, random_state=0).fit(logged := np.log1p(seen / size))
    smooth = np.expm1(pca.inverse_transform(pca.transform(logged))).clip(0)
    smooth *= seen.sum(axis=1, keepdims=True) / smooth.sum(axis=1, keepdims=True)
    estimates = {"depth × share": plain, "PCA of logs": smooth, "CountPCA": ours}
    errors = {key: np.sum((value - held) ** 2 @ weights) for key, value in estimates.items()}
    raw = np.sum((seen - held) ** 2 @ weights)
    return {"data": name, **{key: error / raw for key, error in errors.items()}}


def denoising(data):
    table = Table(
        "CountPCA: denoising real cells",
        "Each count is split at random into halves, and one is predicted from the other. Figures "
        "are squared errors, with each gene weighted by the inverse of its mean, over that of the "
        'raw half; knowing the true means would give 0.5. "PCA of logs" keeps 50 components of '
        "the normalized, logged counts, and restores each cell's total.",
        [denoising_row(name, X, batch) for name, X, _, batch in real_cells(data)],
    )
    return with_averages(table)


def atlas(n_cells, n_genes=20_000):
    """Poisson counts, 5% filled, of ten common kinds and one of 0.3%; drawn by molecule."""
    rng = np.random.default_rng(0)
    shares = np.append(0.997 * rng.dirichlet(np.full(10, 3)), 0.003)
    kinds, base = rng.choice(11, n_cells, p=shares), rng.lognormal(0, 1.5, n_genes)
    profiles = base * np.where(rng.random((11, n_genes)) < 0.02, 5, 1)
    bounds = np.cumsum(profiles / profiles.sum(axis=1, keepdims=True), axis=1)[:, :-1]
    genes, counts = [], []
    for kind, depth in zip(kinds, rng.lognormal(np.log(1250), 0.4, n_cells), strict=True):
        molecules = np.searchsorted(bounds[kind], np.sort(rng.random(rng.poisson(depth))))
        seen, times = np.unique(molecules, return_counts=True)
        genes.append(seen.astype(np.int32))
        counts.append(times.astype(np.float32))
    starts = np.cumsum([0, *map(len, genes)], dtype=np.int32)
    parts = (np.concatenate(counts), np.concatenate(genes), starts)
    return sparse.csr_array(parts, shape=(n_cells, n_genes)), kinds


def scale(data):
    def row(method, run):
        rare, labels = kinds == 10, run.result
        own = labels == np.bincount(labels[rare]).argmax()
        return {
            "method": method,
            "CPU, s": run.seconds,
            "memory, MB": run.megabytes,
            "clusters": labels.max() + 1,
            "index": adjusted_rand_score(kinds, labels),
            "F1 of the rare kind": 2 * np.sum(own & rare) / (own.sum() + rare.sum()),
        }

    warm_up(8200)  # enough for scanpy to use its approximate neighbors
    X, kinds = atlas(100_000)
    table = Table(
        "CountClustering: 100,000 simulated cells",
        f"20,000 genes, {X.nnz / np.prod(X.shape):.1%} filled, Poisson. Each of 11 kinds raises "
        "2% of the genes fivefold, and one has 0.3% of the cells. Memory is the peak beyond the "
        f"matrix's own {(X.data.nbytes + X.indices.nbytes) / 1e6:,.0f} MB. Our time "
        f"includes the markers. {RECIPE} Its figures include one copy of "
        "the matrix, but not the compiling of its loops.",
    )
    model = CountClustering(random_state=0)
    table.rows.append(row("CountClustering", measure(lambda: model.fit_predict(X))))
    if HAS_SCANPY:
        table.rows.append(row("scanpy", measure(lambda: leiden(scanpy_graph(X)))))
    return table


TABLES = [accuracy, no_structure, markers, denoising, scale]

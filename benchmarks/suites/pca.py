"""SpikedPCA beside scikit-learn's PCA and parallel analysis."""

import tempfile
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA

from benchmarks.harness import Table, compare, measure
from rmtlearn._core.linalg.eigen import PrincipalAxes
from rmtlearn._core.reporting.messages import collect_cautions
from rmtlearn.datasets import make_spiked
from rmtlearn.decomposition import SpikedPCA
from rmtlearn.diagnostics import inspect

REAL_SETS = [
    *("mnist", "fashion_mnist", "isolet", "returns", "news_pcmac", "banking77_minilm"),
    *("alon_colon", "golub_leukemia", "khan_srbct"),
]


def real_tables(data, names):
    """Yield (name, X) for each set that is present; if none is, for the stand-ins."""
    present = [name for name in names if data.path(f"{name}.npz")]
    for name in present:
        yield Path(name).name, np.load(data.path(f"{name}.npz"))["X"]
    if not present:
        yield from ((name, X) for name, X, _ in data.labeled())


def shuffled_rows(X):
    return np.random.default_rng(0).permutation(X)


def parallel_analysis(X, permutations=20):
    """Horn's rank: standardized eigenvalues above the 95th percentile of shuffled columns'."""
    X = X[:, X.std(axis=0) > 0]
    standard, rng = (X - X.mean(axis=0)) / X.std(axis=0), np.random.default_rng(0)

    def spectrum(Y):
        return np.linalg.eigvalsh(Y @ Y.T if len(Y) < Y.shape[1] else Y.T @ Y)[::-1]

    null = [spectrum(rng.permuted(standard, axis=0)) for _ in range(permutations)]
    return int(np.argmin(spectrum(standard) > np.quantile(null, 0.95, axis=0)))


def rank(data):
    def draw(noise, strengths, seed):
        spreads = {"column_spread": 0.5 * ("column" in noise), "row_spread": 0.5 * ("row" in noise)}
        X, signal, _ = make_spiked(strengths=strengths, **spreads, random_state=seed)
        if noise == "Student t, 5 degrees":
            return signal + np.random.default_rng([1, seed]).standard_t(5, X.shape) * np.sqrt(0.6)
        return X

    def share(method, tables, wanted):
        return f"{np.mean([method(X) in wanted for X in tables]):.1%}"

    def ours(X):
        return SpikedPCA().fit(X).n_components_

    table = Table(
        "SpikedPCA: finding the rank",
        "200 × 100 tables of noise of variance 1, alone (300 draws) and with spikes of 9, 6.25 and "
        "4 (100 draws; the first 20 for the peers). Scales are log-normal, with a log of standard "
        "deviation 0.5. False alarms should be 1%.",
    )
    for noise in ("Gaussian", "Student t, 5 degrees", "column scales", "row and column scales"):
        null = (draw(noise, [], seed) for seed in range(300))
        spiked = [draw(noise, [9, 6.25, 4], 1000 + seed) for seed in range(100)]
        few = spiked[:20]
        table.rows.append(
            {
                "noise": noise,
                "false alarms": share(ours, null, range(1, 101)),
                "rank 3 found": share(ours, spiked, [3]),
                'by PCA("mle")': share(lambda X: PCA("mle").fit(X).n_components_, few, [3]),
                "by parallel analysis": share(parallel_analysis, few, [3]),
                "PCA(0.95) keeps": int(np.median([PCA(0.95).fit(X).n_components_ for X in few])),
            }
        )
    return table


def shuffled_columns(data):
    table = Table(
        "SpikedPCA: real data with each column shuffled",
        "The first 300 rows. Shuffling each column on its own leaves no structure, so the rank "
        "should be 0 in 99% of draws.",
    )
    for name, X in real_tables(data, REAL_SETS):
        X = X[:300].astype(float)
        draws = (np.random.default_rng(seed).permuted(X, axis=0) for seed in range(10))
        ranks = [SpikedPCA().fit(shuffled).n_components_ for shuffled in draws]
        shuffled = np.random.default_rng(0).permuted(X, axis=0)
        table.rows.append(
            {
                "data": name,
                "rank as it is": SpikedPCA().fit(X).n_components_,
                "shuffles with rank 0": f"{ranks.count(0)} of {len(ranks)}",
                "PCA(0.95) keeps, shuffled": int(PCA(0.95).fit(shuffled).n_components_),
            }
        )
    return table


def debiasing(data):
    figures = []
    for seed in range(100):
        X, _, truth = make_spiked(200, 400, strengths=[12, 6, 3], random_state=seed)
        pca = SpikedPCA(3).fit(X)
        measured = np.sum((pca.components_ @ truth.T) ** 2, axis=1)
        raw = PCA(3, random_state=0).fit(X).explained_variance_
        figures.append([[13, 7, 4], raw, pca.explained_variance_, pca.reliability_, measured])
    columns = ["true variance", "PCA", "SpikedPCA", "reliability stated", "measured"]
    return Table(
        "SpikedPCA: variances and reliability",
        "Three spikes in 200 × 400 white noise; the mean of 100 draws. Reliability is the squared "
        "cosine between a component and the true subspace.",
        [dict(zip(columns, row, strict=True)) for row in np.mean(figures, axis=0).T],
    )


def reliability(data):
    table = Table(
        "SpikedPCA: reliability on real data",
        "Fitted on a few random rows. The truth is taken to be as many components, fitted on up to "
        "3,000 other rows. Those are noisy too, which lowers the measure.",
    )
    for name, X in real_tables(data, ["mnist", "fashion_mnist", "isolet", "returns", "news_pcmac"]):
        X, size = shuffled_rows(X), 300
        pca = SpikedPCA().fit(X[:size])
        truth = SpikedPCA(pca.n_components_).fit(X[size : size + 3000]).components_.T
        table.rows.append(
            {
                "data": name,
                "rows": size,
                "components": pca.n_components_,
                "mean reliability stated": pca.reliability_.mean(),
                "measured": np.sum((pca.components_ @ truth) ** 2, axis=1).mean(),
            }
        )
    return table


def with_noise(clean, noise):
    """Add noise whose size is a multiple of the data's own spread; return that spread too."""
    rng, spread = np.random.default_rng(1), np.sqrt(clean.var(axis=0).mean())
    if noise == "Poisson":
        return 128.0 * rng.poisson(clean / 128), spread
    kind, size = noise.split()
    added = float(size) * spread * rng.standard_normal(clean.shape)
    if kind == "scaled":
        added *= np.exp(0.5 * rng.standard_normal(clean.shape[1]) - 0.25)
        added *= np.exp(0.5 * rng.standard_normal((len(clean), 1)) - 0.25)
    return clean + added, spread


def truncated(X, n_components):
    if n_components == 0:
        return np.broadcast_to(X.mean(axis=0), X.shape)
    pca = PCA(n_components, svd_solver="full").fit(X)
    return pca.inverse_transform(pca.transform(X))


def best_truncation_error(X, clean):
    """The error of PCA at the rank that someone who knew the clean data would choose."""
    axes, wanted = PrincipalAxes.of(X - X.mean(axis=0)), clean - X.mean(axis=0)
    overlaps = np.sqrt(axes.eigenvalues) * np.sum(axes.left * (wanted @ axes.right), axis=0)
    return (np.sum(wanted**2) + np.cumsum(axes.eigenvalues - 2 * overlaps).min()) / X.size


def denoising_row(name, clean, noise):
    X, spread = with_noise(clean, noise)

    def error(estimate, rows=slice(None)):
        return np.mean((estimate - clean[rows]) ** 2) / spread**2

    with collect_cautions() as cautions:
        runs = compare(
            {
                "PCA(0.95)": lambda: truncated(X, 0.95),
                "parallel analysis": lambda: truncated(X, parallel_analysis(X)),
                "SpikedPCA": lambda: SpikedPCA().fit(X).denoise(X),
            }
        )
    new = slice(len(X) * 4 // 5, None)
    row = {"data": name, "noise": noise, "input": error(X)}
    row |= {method: error(run.result) for method, run in runs.items()}
    row["best rank"] = best_truncation_error(X, clean) / spread**2
    row["on new rows"] = error(SpikedPCA().fit(X[: new.start]).denoise(X[new]), new)
    if noise.startswith("white"):
        variance = (float(noise.split()[1]) * spread) ** 2
        row["variance given"] = error(SpikedPCA(noise_variance=variance).fit(X).denoise(X))
    row["warned"] = "yes" if any("fine detail" in text for text in cautions) else "no"
    for peer in ("PCA(0.95)", "parallel analysis"):
        row[f"time / {peer}"] = runs["SpikedPCA"].seconds / runs[peer].seconds
    return row


def denoising_table(data, title, noises):
    table = Table(
        title,
        "Noise is added to 500 random rows; its size is a multiple of the data's own spread s, and "
        '"scaled" noise varies by row and column. Figures are squared errors over s². "Best rank" '
        'is PCA cut at the rank chosen knowing the clean data. "On new rows" fits SpikedPCA on '
        '80% of the rows and denoises the rest; "variance given" tells it the true noise level.',
    )
    for name, X in real_tables(data, noises):
        clean = shuffled_rows(X)[:500].astype(float)
        wanted = noises.get(name, next(iter(noises.values()))[:2])
        table.rows += [denoising_row(name, clean, noise) for noise in wanted]
    return table


def denoising(data):
    noises = {
        "mnist": ["white 1", "scaled 1", "Poisson"],
        "isolet": ["white 1", "scaled 1"],
        "khan_srbct": ["white 1", "scaled 1"],
    }
    return denoising_table(data, "SpikedPCA: denoising", noises)


def light_noise(data):
    names = ["mnist", "fashion_mnist", "isolet", "banking77_minilm", "khan_srbct", "returns"]
    noises = {name: ["white 0.3", "white 0.1"] for name in names}
    return denoising_table(data, "SpikedPCA: denoising at light noise", noises)


def growth(data):
    def row(X, kind):
        fit = measure(lambda: SpikedPCA().fit(X))
        peer = measure(lambda: PCA(0.95).fit(X)) if kind == "array" else None
        inspection = measure(lambda: inspect(X))
        return {
            "shape": f"{X.shape[0]:,} × {X.shape[1]:,}",
            "input": f"{kind}, {X.nbytes / 1e6:,.0f} MB",
            "fit, s": fit.seconds,
            "fit, MB": fit.megabytes,
            "PCA(0.95), s": peer and peer.seconds,
            "PCA(0.95), MB": peer and peer.megabytes,
            "inspect, s": inspection.seconds,
            "inspect, MB": inspection.megabytes,
        }

    def draw(shape):
        strengths = np.array([20, 10, 5]) * max(1, shape[1] / shape[0])
        return make_spiked(*shape, strengths=strengths, random_state=0)[0]

    shapes = [(1000, 500), (10_000, 500), (1000, 5000), (100, 50_000)]
    rows = [row(draw(shape), "array") for shape in shapes]
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "wide.npy"), draw((200, 200_000)).astype(np.float32))
        rows.append(row(np.load(Path(folder, "wide.npy"), mmap_mode="r"), "memory map"))
    return Table(
        "SpikedPCA and inspect: growth",
        "CPU seconds and peak memory beyond the input, for three spikes in white noise. The memory "
        "of the last row counts the pages of the file that were read.",
        rows,
    )


TABLES = [rank, shuffled_columns, debiasing, reliability, denoising, light_noise, growth]

"""FeatureTest beside t-tests, and beside limma and sva if R has them."""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse, stats

from benchmarks.feature_data import GENE_TABLES, false_share_and_power, normal_scores, planted
from benchmarks.harness import Table, compare
from rmtlearn.feature_selection import FeatureTest

RATE = 0.1
PLANTED = (
    "Random rows of a real gene table (normal scores of 3,000 columns at most) get random labels"
)
CELLS = f"Cells are the false share of the discoveries / the power, at q ≤ {RATE}"
HARD_DESIGNS = {
    "6 rows a class, shift 2": {"n_rows": 12, "shift": 2},
    "3 rows a class, shift 4": {"n_rows": 6, "shift": 4},
    "batch on all columns": {"batch_share": 1},
    "batch on a tenth of them": {"batch_share": 0.1},
    "6 rows a class, shift 2, batch on all": {"n_rows": 12, "shift": 2, "batch_share": 1},
}


def ours(X, y, **known):
    return FeatureTest(RATE).fit(X, y, **known).get_support()


def t_tests(X, y):
    p_values = np.nan_to_num(stats.ttest_ind(X[y == 0], X[y == 1]).pvalue, nan=1)
    return stats.false_discovery_control(p_values) <= RATE


def has_r_peers():
    check = ["Rscript", "-e", "library(limma); library(sva)"]
    return shutil.which("Rscript") and not subprocess.run(check, capture_output=True).returncode


def r_peers(draws):
    """What limma finds in each (X, y), alone and with sva's surrogate variables."""
    n, p = draws[0][0].shape
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "draws")
        np.concatenate([np.append(y, X) for X, y, *_ in draws]).astype(float).tofile(path)
        script = Path(__file__).with_suffix(".R")
        subprocess.run(["Rscript", script, path, str(n), str(p)], check=True)
        found = np.fromfile(f"{path}.q").reshape(-1, 2, p) <= RATE
    return {"limma": found[:, 0], "limma + sva": found[:, 1]}


def scores(draws, *, with_r=False):
    """The mean false share and power of each method."""
    found = {
        name: [test(X, y) for X, y, *_ in draws]
        for name, test in [("ours", ours), ("t-tests", t_tests)]
    }
    return {
        name: np.mean(list(map(false_share_and_power, masks, [draw[2] for draw in draws])), axis=0)
        for name, masks in (found | (r_peers(draws) if with_r else {})).items()
    }


def mean_of(results):
    return {name: np.mean([result[name] for result in results], axis=0) for name in results[0]}


def cells(result):
    return {name: "{:.3f} / {:.2f}".format(*pair) for name, pair in result.items()}


def gene_tables(data):
    for name in GENE_TABLES:
        if arrays := data.arrays(name):
            yield Path(name).name, normal_scores(arrays["X"])


def power(data):
    rng = np.random.default_rng(0)
    results = {
        name: scores([planted(table, rng) for _ in range(20)]) for name, table in gene_tables(data)
    }
    if results:
        results["mean"] = mean_of(list(results.values()))
    method = (
        f"{PLANTED}, 30 a class, and 5% of the columns are shifted by 0.8 in one class; 20 draws. "
        f"{CELLS}."
    )
    rows = [{"table": name, **cells(result)} for name, result in results.items()]
    return Table("Planted effects in real gene tables", method, rows)


def hard_designs(data):
    rng, tables, rows = np.random.default_rng(1), dict(gene_tables(data)), []
    for name, case in HARD_DESIGNS.items() if tables else ():
        draws = [[planted(table, rng, **case) for _ in range(5)] for table in tables.values()]
        row = mean_of(list(map(scores, draws)))
        if "batch_share" in case:
            told = [
                false_share_and_power(ours(X, y, covariates=batch), real)
                for of_table in draws
                for X, y, real, batch in of_table
            ]
            row["ours, batch given"] = np.mean(told, axis=0)
        rows.append({"design": name, **cells(row)})
    method = (
        "As for the planted effects, with five draws of each of the six tables. A batch holds four "
        "fifths of one class and a fifth of the other, and moves each of its columns by a standard "
        f"normal amount. Only the last column is told of it. {CELLS}."
    )
    return Table("Few rows, and a batch that leans with the labels", method, rows)


def beside_limma(data):
    rng, rows = np.random.default_rng(3), []
    tables = [table[:, :2000] for _, table in gene_tables(data)]
    if tables and has_r_peers():
        for name, case in ({"30 rows a class, shift 0.8": {}} | HARD_DESIGNS).items():
            draws = [planted(table, rng, **case) for table in tables]
            rows.append({"design": name, **cells(scores(draws, with_r=True))})
    method = (
        "The same designs on 2,000 columns, with one draw of each of the six tables, since sva "
        f"is slow. So few draws leave a false share uncertain by a few points. {CELLS}."
    )
    return Table("Beside limma and sva", method, rows)


def no_effect(data):
    rng, rows = np.random.default_rng(2), []
    raw = {"normal scores": [table for _, table in gene_tables(data)]}
    raw["as published"] = [a["X"][:, :2000] for name in GENE_TABLES if (a := data.arrays(name))]
    paths = [data.path(f"cells/{name}.npz") for name in ("pbmc_facs", "mix3_two_protocols")]
    raw["single-cell counts"] = [sparse.load_npz(path)[:, ::2].toarray() for path in paths if path]
    cases = [("normal scores", 30, 30), ("normal scores", 6, 6), ("as published", 30, 30)]
    cases += [("as published", 10, 50), ("single-cell counts", 15, 85)]
    for kind, first, second in cases:
        y, found = np.repeat([0, 1], [first, second]), []
        for table in raw[kind] * (120 // max(len(raw[kind]), 1)):
            X = table[rng.permutation(len(table))[: len(y)]]
            logged = np.log1p(1e4 * X / X.sum(axis=1, keepdims=True)) if "counts" in kind else X
            found.append([ours(X, y).sum(), t_tests(logged, y).sum()])
        if found:
            counts = zip(("ours", "t-tests"), np.transpose(found), strict=True)
            results = {name: f"{np.mean(n > 0):.1%} ({n.max():,})" for name, n in counts}
            rows.append({"tables": kind, "rows": f"{first} and {second}", **results})
    method = (
        "Random rows of the six gene tables, or of two tables of cells, with random labels; 120 "
        f"draws. Cells are the share of draws with any discovery at q ≤ {RATE} (the most in one "
        "draw). The t-tests get counts logged and at one depth."
    )
    return Table("Discoveries where there is no effect", method, rows)


def real_labels(data):
    rows = []
    for name in GENE_TABLES:
        if arrays := data.arrays(name):
            X = normal_scores(arrays["X"], n_columns=None)
            summary = FeatureTest(RATE).fit(X, arrays["y"]).summary()
            rows.append(
                {
                    "table": Path(name).name,
                    "rows, columns, classes": f"{len(X)}, {X.shape[1]:,}, {len(set(arrays['y']))}",
                    "factors": summary.facts["n_factors"],
                    "found": f"{summary.facts['n_selected']:,}",
                    "with n_factors=0": f"{summary.facts['n_selected_without_factors']:,}",
                    "caution": "yes" if summary.cautions else "no",
                }
            )
    method = (
        "The tables' own labels, which are tumor types or treatments, on normal scores. The truth "
        "is unknown, but many genes differ together, and the factors absorb that."
    )
    return Table("Features found with real labels", method, rows)


def speed(data):
    rng, rows = np.random.default_rng(0), []
    for n, p, empty in [(100, 5000, 0), (100, 50_000, 0), (500, 5000, 0), (100, 5000, 0.1)]:
        X = rng.standard_normal((n, 10)) @ rng.standard_normal((10, p)) / 3
        X += rng.standard_normal((n, p))
        gappy = np.where(rng.random(X.shape) < empty, np.nan, X)
        methods = {
            "ours": partial(ours, gappy, np.arange(n) % 2),
            "SVD": partial(np.linalg.svd, X, full_matrices=False),
        }
        runs = compare(methods, repeats=3)
        rows.append(
            {
                "table": f"{n:,} × {p:,}" + f", {empty:.0%} empty" * bool(empty),
                "CPU seconds": runs["ours"].seconds,
                "time / one SVD": runs["ours"].seconds / runs["SVD"].seconds,
                "peak MB": runs["ours"].megabytes,
            }
        )
    method = (
        "Synthetic tables with ten factors, beside NumPy's thin SVD of the complete table; the "
        "median of three interleaved runs."
    )
    return Table("Time of FeatureTest", method, rows)


TABLES = [power, hard_designs, beside_limma, no_effect, real_labels, speed]

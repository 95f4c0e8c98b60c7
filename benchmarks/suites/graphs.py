"""CommunityDetection beside igraph's Leiden, scikit-network's Louvain and SpectralClustering."""

import random
import tempfile
from functools import cache, partial
from pathlib import Path

import igraph
import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import SpectralClustering
from sklearn.metrics import adjusted_mutual_info_score
from sknetwork.clustering import Louvain

from benchmarks.graph_data import (
    labeled_graph,
    largest_component,
    neighbor_graph,
    planted_graph,
)
from benchmarks.harness import Table, compare, measure
from rmtlearn.datasets import make_block_model, make_rewired_graph
from rmtlearn.graph import CommunityDetection, overlap_score
from rmtlearn.io import read_graph

# The best overlap that Couillet (2016) prints for each graph.
PRINTED = {
    "polbooks": 0.757,
    "adjnoun": 0.714,
    "karate_factions": 1.0,
    "dolphins": 0.968,
    "polblogs": 0.897,
    "football": 0.924,
}
REAL = ["karate", "dolphins", "polbooks", "adjnoun", "football", "polblogs", "email_eu_core"]
REAL += ["cora", "citeseer", "citeseer_full"]
SCORES = "Cells are overlap / adjusted mutual information (groups found)"


def ours(adjacency, seed, *arguments, **settings):
    return CommunityDetection(*arguments, random_state=seed, **settings).fit(adjacency)


@cache
def warm_up():
    """Compile the inner loops, so that no table times the compiler."""
    ours(nx.ring_of_cliques(8, 12), 0)
    ours(nx.ring_of_cliques(40, 8), 0)


def methods(adjacency, seed, k=None):
    """Each returns labels. The peers' graphs are built outside their time."""
    warm_up()
    graph = igraph.Graph(adjacency.shape[0], np.column_stack(sparse.triu(adjacency).coords))
    matrix = sparse.csr_matrix(adjacency)
    random.seed(seed)  # igraph draws from this generator
    found = {
        "ours": lambda: ours(adjacency, seed).labels_,
        "Leiden": lambda: graph.community_leiden("modularity", n_iterations=2).membership,
        "Louvain": lambda: Louvain(shuffle_nodes=True, random_state=seed).fit_predict(matrix),
    }
    if k:
        solver = {"eigen_solver": "lobpcg", "eigen_tol": 1e-3} if matrix.shape[0] > 3000 else {}
        spectral = SpectralClustering(k, affinity="precomputed", random_state=seed, **solver)
        found["ours, k given"] = lambda: ours(adjacency, seed, k).labels_
        found["Spectral, k given"] = lambda: spectral.fit_predict(matrix)
    return found


def scored(draws, *, k_given=True):
    """One row from several (adjacency, y), each run with its own seed."""
    scores, seconds = {}, {}
    for seed, (adjacency, y) in enumerate(draws):
        runs = compare(methods(adjacency, seed, k_given and len(set(y))))
        for name, run in runs.items():
            labels = np.asarray(run.result)
            score = (
                overlap_score(y, labels),
                adjusted_mutual_info_score(y, labels),
                len(set(labels)),
            )
            scores.setdefault(name, []).append(score)
            seconds[name] = seconds.get(name, 0) + run.seconds
    row = {name: "{:.2f} / {:.2f} ({:.0f})".format(*np.mean(s, 0)) for name, s in scores.items()}
    return row | {"time / Leiden's": seconds["ours"] / seconds["Leiden"]}


def present(data, names):
    for name in names:
        if data.path(f"graphs/{name.removesuffix('_factions')}.edges"):
            yield name, *labeled_graph(data.folder, name)


def lectures(data):
    rows = []
    for name, adjacency, y in present(data, PRINTED):
        fit = partial(ours, adjacency, 0, len(set(y)))
        models = {f"α = {a}": fit("l_alpha", degree_exponent=a) for a in (0, 0.5, 1)}
        models |= {"best α": fit("l_alpha"), "Bethe": fit("bethe_hessian"), "auto": fit()}
        scores = {
            column: f"{overlap_score(y, model.labels_):.3f}" for column, model in models.items()
        }
        exponent = f"{models['best α'].degree_exponent_:.2f}"
        rows.append({"graph": name, **scores, "best printed": PRINTED[name], "that α": exponent})
    method = "Overlap with the known groups (0 is chance, 1 exact), with their number given."
    return Table("The benchmark graphs of Couillet (2016)", method, rows)


def real_graphs(data):
    rows = [
        {"graph": f"{name} ({len(y):,}, {len(set(y))})", **scored([(adjacency, y)] * 5)}
        for name, adjacency, y in present(data, REAL)
    ]
    method = f"The largest component (nodes, classes), and the mean of five seeds. {SCORES}."
    return Table("Communities in real graphs", method, rows)


def neighbor_graphs(data):
    rows = []
    for name, X, y in data.labeled("mnist", "fashion_mnist", "isolet", "banking77_minilm"):
        for start in range(0, min(len(y), 8000), 4000):
            part = slice(start, start + 4000)
            label = f"{name}, rows {start + 1:,} to {start + len(y[part]):,}"
            rows.append({"data": label, **scored([(neighbor_graph(X[part]), y[part])] * 3)})
    method = f"Each row is linked to its ten nearest; the mean of three seeds. {SCORES}."
    return Table("Communities in graphs of nearest neighbors", method, rows)


def no_structure(data):
    rng = np.random.default_rng(0)
    graphs = [(name, adjacency) for name, adjacency, _ in present(data, REAL)]
    for scale in (0.6, 0.9, 1.2, 2, 4):
        adjacency, _ = make_block_model([200], [[1]], scale * rng.random(200), random_state=rng)
        graphs.append((f"200 nodes, q = {scale}·U(0, 1)", adjacency))
    rows = []
    for name, adjacency in graphs:
        n_draws = 100 if adjacency.shape[0] < 200 else 25
        adjacency, alarms = make_rewired_graph(adjacency, random_state=rng), 0
        for seed in range(n_draws):
            adjacency = make_rewired_graph(adjacency, n_rounds=10, random_state=rng)
            alarms += ours(adjacency, seed).n_communities_ > 1
        peers = methods(adjacency, 0)
        counts = {f"{peer}'s groups": len(set(peers[peer]())) for peer in ("Leiden", "Louvain")}
        rows.append({"graph": name, "rewirings": n_draws, "false alarms": alarms, **counts})
    totals = {column: sum(row[column] for row in rows) for column in ("rewirings", "false alarms")}
    method = (
        "Each graph is rewired with its degrees kept, so the right answer is one group. In the "
        "last five, nodes are linked with probability min(1, qᵢqⱼ). The peers ran on one rewiring."
    )
    return Table(
        "False alarms on graphs with no communities", method, [*rows, {"graph": "all", **totals}]
    )


def near_threshold(data):
    rows = []
    for case in [(2, 5, 0.9), (2, 5, 1.1), (2, 5, 1.25), (2, 5, 2), (2, 10, -1.5), (5, 10, 1.5)]:
        draws = [largest_component(*planted_graph(10_000, *case, seed)) for seed in range(3)]
        predicted = [ours(A, seed).predicted_overlap_ for seed, (A, _) in enumerate(draws)]
        label = "{}, {}, {}".format(*case)
        rows.append(
            {"k, degree, SNR": label, "predicted": f"{np.mean(predicted):.2f}", **scored(draws)}
        )
    method = (
        "Block models of 10,000 nodes with uneven degrees; the mean of three draws. Nothing can be "
        f"found below an SNR of 1, and a negative one means groups that avoid themselves. "
        f"{SCORES}, after the overlap that we predict."
    )
    return Table("Communities near the detection threshold", method, rows)


def scale(data):
    rows = []
    for n, k, snr in [(100_000, 2, 1.5), (100_000, 10, 3), (1_000_000, 2, 2)]:
        adjacency, y = planted_graph(n, k, 10, snr, seed=0)
        if n > 100_000:
            runs = {"ours": measure(lambda graph=adjacency: ours(graph, 0).labels_)}
        else:
            runs = compare(methods(adjacency, 0), repeats=3)
        for name, run in runs.items():
            rows.append(
                {
                    "nodes, k, SNR": f"{n:,}, {k}, {snr}",
                    "method": name,
                    "overlap": f"{overlap_score(y, np.asarray(run.result)):.2f}",
                    "CPU seconds": run.seconds,
                    "time / ours": run.seconds / runs["ours"].seconds,
                    "peak MB": run.megabytes,
                }
            )
    method = (
        "Block models of mean degree 10, with k not given; the median of three interleaved runs, "
        "and one run of ours at a million nodes. Memory is beyond that of the graph."
    )
    return Table("Communities in large graphs", method, rows)


def growth(data):
    warm_up()
    rows = []
    for n, degree in [(10_000, 10), (100_000, 10), (10_000, 100)]:
        adjacency, _ = planted_graph(n, 4, degree, 2.5, seed=0)
        names = ["auto", "l_alpha", "bethe_hessian"]
        runs = compare({name: partial(ours, adjacency, 0, method=name) for name in names})
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "edges.txt")
            edges = pd.DataFrame(np.column_stack(sparse.triu(adjacency).coords))
            edges.to_csv(path, sep=" ", header=False, index=False)
            runs["read_graph"] = measure(partial(read_graph, path))
        cells = {name: f"{run.seconds:.2f} s, {run.megabytes:.0f} MB" for name, run in runs.items()}
        rows.append({"nodes": f"{n:,}", "edges": f"{adjacency.nnz // 2:,}", **cells})
    method = "CPU time and peak memory at ten times the nodes, then at ten times the mean degree."
    return Table("Growth of CommunityDetection", method, rows)


TABLES = [lectures, real_graphs, neighbor_graphs, no_structure, near_threshold, scale, growth]

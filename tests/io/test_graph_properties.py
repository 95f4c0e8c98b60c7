import csv
import gzip
import io

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import mmwrite

from rmtlearn.io import read_graph

NAMES = ["007", "7", "1e5", "NA", "nan", "Zoé", "O'Hare", "New York", "a,b", "x;y", "=1+1", "<b>&"]
FORMS = ["\t", " ", ",", ";", "|", "gml", "graphml", "pajek", "mtx"]


def random_graph(rng):
    """A connected graph with awkward names, in which nodes first appear in their own order."""
    names = list(rng.permutation(NAMES)[: rng.integers(5, len(NAMES))])
    pairs = [(i, i + 1) for i in range(len(names) - 1)] + [(0, 2), (1, 3), (0, 4)]
    weights = rng.integers(1, 40, len(pairs)) / 4 if rng.random() < 0.5 else np.ones(len(pairs))
    return [
        (str(names[i]), str(names[j]), float(w)) for (i, j), w in zip(pairs, weights, strict=True)
    ]


def as_networkx(edges):
    graph = nx.Graph()
    graph.add_weighted_edges_from(edges)
    return graph


def written(edges, form, rng):
    graph = as_networkx(edges)
    generators = {
        "gml": nx.generate_gml,
        "graphml": nx.generate_graphml,
        "pajek": nx.generate_pajek,
    }
    if form in generators:
        return "\n".join(generators[form](graph))
    if form == "mtx":
        mmwrite(file := io.BytesIO(), nx.to_scipy_sparse_array(graph))
        return file.getvalue().decode()
    width = 3 if any(weight != 1 for *_, weight in edges) else 2
    header = [("source", "target", "weight")] * rng.integers(2)
    writer = csv.writer(
        file := io.StringIO(), delimiter=form, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC
    )
    writer.writerows(row[:width] for row in header + edges)
    return "# made at random\n" * rng.integers(2) + file.getvalue()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("graphs") / "graph"


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=15)
@given(
    seed=st.integers(0, 2**32),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "latin-1"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_a_graph_reads_back_the_same_in_any_form(path, form, seed, encoding, ending, pack):
    rng = np.random.default_rng(seed)
    edges = random_graph(rng)
    path.write_bytes(pack(written(edges, form, rng).replace("\n", ending).encode(encoding)))
    graph, expected = read_graph(path), as_networkx(edges)
    np.testing.assert_array_equal(graph.adjacency.toarray(), nx.to_numpy_array(expected))
    assert form == "mtx" or list(graph.nodes) == list(expected)


@pytest.mark.parametrize("form", FORMS)
def test_random_damage_gives_a_graph_or_our_own_error(path, form):
    rng = np.random.default_rng(0)
    refused = 0
    for _ in range(30):
        data = bytearray(written(random_graph(rng), form, rng).encode())
        for place in rng.integers(len(data), size=rng.integers(1, 5)):
            junk = rng.choice(list(b'\n\t ",;#*[]<>{}-.019e\xe9'), rng.integers(3))
            data[place : place + rng.choice([0, 1, 9, 9999], p=[0.3, 0.4, 0.2, 0.1])] = list(junk)
        path.write_bytes(data)
        try:
            graph = read_graph(path)
        except ValueError as error:
            assert str(error).startswith("graph")  # the file's name, which only we would add
            refused += 1
        else:
            assert graph.adjacency.shape == (len(set(graph.nodes)),) * 2
            assert (graph.adjacency != graph.adjacency.T).nnz == 0
    assert refused > 0

import gzip
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite

from rmtlearn.io import read_graph
from rmtlearn.io._graphs import read_node_labels


@pytest.fixture
def read(tmp_path):
    def read(contents, **options):
        path = tmp_path / "graph"
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return read_graph(path, **options)

    return read


def edges_of(graph):
    upper = sparse.triu(graph.adjacency)
    pairs = zip(*(graph.nodes[ends] for ends in upper.coords), strict=True)
    return dict(zip(pairs, upper.data, strict=True))


def said(graph):
    return " ".join(graph.notes)


@pytest.mark.parametrize(
    ("file", "n_nodes", "n_edges", "total", "node", "degree", "note"),
    [
        ("CA-GrQc.txt", 5242, 14484, 14484, "21012", 81, "12 loops.*14,484 pairs listed in both"),
        ("asoiaf-book1-edges.csv", 187, 684, 7366, "Eddard-Stark", 66, "weights in 'weight'"),
        ("out.moreno_lesmis", 77, 254, 820, "11", 36, "weights in 3"),
        ("chesapeake.mtx", 39, 170, 170, "39", 33, "Matrix Market"),
        ("airlines.graphml", 235, 1297, 1297, "136", 130, "804 repeated edges"),
        ("USAir97.net", 332, 2126, 153.3864, "Chicago O'hare Intl", 139, "Pajek"),
    ],
)
def test_real_files(real_data, file, n_nodes, n_edges, total, node, degree, note):
    graph = read_graph(real_data / "files" / file)
    assert (graph.n_nodes, graph.n_edges) == (n_nodes, n_edges)
    assert graph.adjacency.sum() / 2 == pytest.approx(total)
    assert np.diff(graph.adjacency.indptr)[list(graph.nodes).index(node)] == degree
    assert re.search(note, said(graph))


@pytest.mark.parametrize(("name", "first"), [("karate", "1"), ("polblogs", "100monkeystyping.com")])
def test_real_gml_matches_its_edge_list(real_data, name, first):
    graph = read_graph(real_data / "graphs" / f"{name}.gml")
    listed = np.loadtxt(real_data / "graphs" / f"{name}.edges", dtype=int)
    assert graph.nodes[0] == first
    assert set(zip(*sparse.triu(graph.adjacency).coords, strict=True)) == set(map(tuple, listed))


def test_ids_come_back_as_spelled_in_order_of_appearance(read):
    graph = read("1e5,007\n7,NA\nZoé,null\n100000,7.0\n007,True\n")
    assert list(graph.nodes) == ["1e5", "007", "7", "NA", "Zoé", "null", "100000", "7.0", "True"]


@pytest.mark.parametrize(
    "text",
    [
        "a b 2\nb c 0.5\n",
        "  a   b \t2\n\nb c   0.5  ",
        "a b 2,0\nb c 0,5\n",
        "a;b;2\nb;c;0,5\n;;\n",
        "a|b|2\nb|c|5e-1\n",
        "# comment\n% another\na\tb\t2\n# more\nb\tc\t.5\t\n",
        "Source,Target,Type,Weight\na,b,Undirected,2\nb,c,Undirected,0.5\n",
        "weight, from , to\n2, a , b\n0.5, b , c\n",
        "Calls in May, by the desk\n\nsource,target,weight\na,b,2\nb,c,0.5\n",
        "Calls,,\ncaller,called,minutes\na,b,2\nb,c,0.5\n",
        ",caller,called,minutes\n0,a,b,2\n1,b,c,0.5\n",
        '"from" "to" "weight"\n"1" "a" "b" 2\n"2" "b" "c" 0.5\n',
        "a b {'weight': 2}\nb c {'kind': 'x', 'weight': np.float64(0.5)}\n",
        "a b 2 1200000000\nb c 0.5 1300000000\n",
    ],
)
def test_layouts_of_one_edge_list(read, text):
    assert edges_of(read(text)) == {("a", "b"): 2, ("b", "c"): 0.5}


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n2\t3\n",
        "1 2;\n2 3;\n",
        "3\n1 2\n2 3\n",
        "u v\n1 2\n2 3\n",
        "1 2 {}\n2 3 {}\n",
        "1 2 1082040961\n2 3 1082155839\n",
        "a,b,year\n1,2,1999\n2,3,2004\n",
        "1,2,friend\n2,3,foe\n",
    ],
)
def test_what_is_not_a_weight_or_an_edge(read, text):
    assert edges_of(read(text)) == {("1", "2"): 1, ("2", "3"): 1}


def test_headers_above_named_nodes(read):
    assert read("gene_a,gene_b\nTP53,MDM2\nMDM2,RB1\n").n_nodes == 3
    assert read("node1,node2\nnode3,node4\n").n_nodes == 4
    assert read("from,to\nto,the\n").n_nodes == 3
    unclear = "caller,called\nAnn,Bo\nBo,Cy\n"
    assert "pass --header" in said(read(unclear))
    assert (read(unclear, header=True).n_nodes, read(unclear, header=False).n_nodes) == (3, 5)


def test_options_pick_the_columns(read):
    assert edges_of(read("a pp b\nb pd c\n", columns=(1, 3))) == {("a", "b"): 1, ("b", "c"): 1}
    text = "day,x,y,n,weight\n1,a,b,5,-1\n"
    assert edges_of(read(text, columns=("X", "y"), weight="n")) == {("a", "b"): 5}
    assert edges_of(read(text, columns=("x", "y"), weighted=False)) == {("a", "b"): 1}
    assert list(read("a,1:b,2\n", separator=":").nodes) == ["a,1", "b,2"]


def test_cleaning_is_reported(read):
    graph = read("a b 1\na b 2\nb a 2\nb c 4\nc c 9\nc d 0\nd a 1\n")
    assert edges_of(graph) == {("a", "b"): 3, ("b", "c"): 4, ("a", "d"): 1}
    for words in ["1 loop", "1 repeated edge", "1 pair listed", "1 edge of weight 0", "Ignored"]:
        assert words in said(graph)
    assert "look alike, such as 'Bo', 'BO'" in said(read("Ann Bo\nBO Cy\nCy Ann\n"))
    assert edges_of(read("a b\na b\n")) == {("a", "b"): 1}


@pytest.mark.parametrize("labels", [{}, {"index": False}, {"index": False, "header": False}])
def test_a_square_table_is_an_adjacency_matrix(read, labels):
    matrix = nx.to_numpy_array(nx.path_graph(5)) * 2
    graph = read(pd.DataFrame(matrix, list("abcde"), list("abcde")).to_csv(**labels))
    np.testing.assert_array_equal(graph.adjacency.toarray(), matrix)
    assert "".join(graph.nodes) == ("12345" if "header" in labels else "abcde")


def test_pajek_reads_every_section_and_keeps_nodes_with_one_label_apart(read):
    sections = "*Edges\n1 2 3 c Red\n*Arcs\n2 3\n*Edgeslist\n4 1 2\n"
    graph = read(f'*Network x\n*Vertices 5\n1 "A a"\n2 B 0.1 0.2\n{sections}')
    assert edges_of(graph) == {("A a", "B"): 3, ("B", "3"): 1, ("A a", "4"): 1, ("B", "4"): 1}
    assert graph.n_nodes == 5 and "Ignored the directions" in said(graph)
    assert edges_of(read("*Vertices 2\n1 A\n2 A\n*Matrix\n0 2\n2 0\n")) == {("1", "2"): 2}


def test_gml_may_repeat_edges_and_call_weights_values(read):
    nodes = 'node [ id 1 label "Zoé" ] node [ id 2 label "007" ]'
    graph = read(f"graph [ {nodes} {2 * 'edge [ source 1 target 2 value 2 ] '}]")
    assert edges_of(graph) == {("Zoé", "007"): 4}


def test_a_symmetric_matrix_market_file_has_nothing_to_report(tmp_path):
    mmwrite(tmp_path / "a.mtx", nx.to_scipy_sparse_array(nx.path_graph(4)), symmetry="symmetric")
    graph = read_graph(tmp_path / "a.mtx")
    assert (graph.n_edges, len(graph.notes)) == (3, 1)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("", "is empty"),
        ("# nothing\n", "no edges"),
        ("source,target\n", "header and no edges"),
        (bytes(range(256)), "binary"),
        (gzip.compress(b"1 2\n" * 100)[:-9], "truncated"),
        ("1 2\n2 3\n4\n3 1\n", "line 3, has 1 field"),
        ("# c\n1 2\n2 3\n4 5 6\n3 1\n", "line 4, has 3 fields"),
        ("1 2\n2 3\n4 5 6 7 8\n3 1\n", "line 3 has too many"),
        ("1 2 5\n2 3\n3 1 5\n", "line 2, has 2 fields"),
        ("a,b\nb,c\nc,d,e\nd,a\n", "line 3, has 3 fields"),
        ("a,b\nb,c\nc\nd,a\n", "line 3, does not name two"),
        ('a,b\nb,"c\nc,d\n', "quote is not closed"),
        ("a,b,1\nb,c,high\nc,a,2\n", "line 2: the weight 'high'"),
        ("a,b,1\nb,c,-2\n", "'b' to 'c' has the weight -2"),
        ("a;b;1.200\nb;c;1,5\n", "thousands or decimals"),
        ("target,weight\na,2\nb,3\n", "two of nodes are needed"),
        ("a;b;1,200\nb;c;15\n", "thousands or decimals"),
        ("0.1,2,3,4,5,6\n7,8,9,1,2,3\n", "does not look like a list of edges"),
        ("graph [ node [ id 1 ] edge [ source 1 target 2 ] ]", "cannot be read as GML"),
        ("<graphml><graph>", "cannot be read as GraphML"),
        ("*Vertices 2\n*Edges\n1 3\n", "line 3, is not valid Pajek"),
        ("%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 2\n", "must be square"),
    ],
)
def test_bad_files_name_the_cause(read, contents, cause):
    with pytest.raises(ValueError, match=cause):
        read(contents)


@pytest.mark.parametrize(
    "text",
    [
        f"%%MatrixMarket matrix coordinate pattern symmetric\n{10**12} {10**12} 1\n2 1\n",
        f"*Vertices {10**12}\n*Edges\n1 2\n",
    ],
)
def test_a_header_that_claims_too_many_nodes_is_refused(read, text):
    with pytest.raises(MemoryError, match="TB of memory"):
        read(text)


@pytest.mark.parametrize(
    ("nodes", "text"),
    [
        (["10", "2", "3"], "x\ny\nz\n"),
        (["3", "0", "2"], "x\nx\ny\nz\n"),
        (["c", "a", "b"], "z\nx\ny\n"),
        (["c", "a", "b"], "node,group\na,x\nb,y\nc,z\nd,x\n"),
        (["30", "10", "20"], "20 y\n30 z\n10 x\n"),
    ],
)
def test_labels_follow_names_then_numbers_then_order(tmp_path, nodes, text):
    (tmp_path / "labels").write_text(text)
    labels = read_node_labels(tmp_path / "labels", np.array(nodes, dtype=object))
    assert list(labels) == ["z", "x", "y"]


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("id,user,friend,n\n", "{place},{a},{b},1\n"),
        ("", "{a},{b}.0\n"),
        ("", "{a} pp {b}\n"),
        ("gene1,gene2,pvalue\n", "{a},{b},0.0{place}1\n"),
        ("# export\n#node1 node2 homology combined_score\n", "{a} {b} 0.{place}1 1\n"),
        ("", "{a} {b} {{}}\n"),
    ],
)
def test_other_columns_are_not_taken_for_nodes_or_weights(tmp_path, header, line):
    edges = enumerate(nx.karate_club_graph().edges)
    text = header + "".join(line.format(place=place, a=a, b=b) for place, (a, b) in edges)
    (tmp_path / "edges.txt").write_text(text)
    graph = read_graph(tmp_path / "edges.txt")
    order = graph.nodes.astype(int).tolist()
    expected = nx.to_numpy_array(nx.karate_club_graph(), order, weight=None)
    assert np.array_equal(graph.adjacency.toarray(), expected)


def test_the_two_sides_of_a_konect_bipartite_file_stay_apart(tmp_path):
    (tmp_path / "out.ratings").write_text("% bip unweighted\n1 1\n1 2\n2 1\n")
    graph = read_graph(tmp_path / "out.ratings")
    assert list(graph.nodes) == ["left:1", "right:1", "right:2", "left:2"]
    assert graph.n_edges == 3

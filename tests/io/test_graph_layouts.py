"""Graph files as other programs write them."""

import networkx as nx
import pytest
from scipy import sparse

from rmtlearn.io import read_graph

KARATE = list(nx.karate_club_graph().edges)
GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{}</graphml>'


@pytest.fixture
def read(tmp_path):
    def read(contents, **options):
        (tmp_path / "graph").write_bytes(contents.encode(options.get("encoding", "utf-8")))
        return read_graph(tmp_path / "graph", **options)

    return read


def edges_of(graph):
    upper = sparse.triu(graph.adjacency)
    pairs = zip(*(graph.nodes[ends] for ends in upper.coords), strict=True)
    return dict(zip(map("-".join, map(sorted, pairs)), upper.data, strict=True))


def karate(header, line):
    return header + "".join(line.format(i=i, a=a, b=b) for i, (a, b) in enumerate(KARATE))


@pytest.mark.parametrize(
    ("header", "line", "weight"),
    [
        (
            '"EdgeBetweenness","interaction","name","selected","weight"\n',
            '"{i}.21","pp","n{a} (pp) n{b}","false","0.5"\n',
            0.5,
        ),
        ("SUID,shared name,EdgeBetweenness\n", "{i},n{a} (interacts with) n{b},{i}.5\n", 1),
        ("interaction,name,selected\n", "pp,n{a} (pp) n{b},false\n", 1),
        (
            "#BioGRID Interaction ID\tEntrez Gene Interactor A\tEntrez Gene Interactor B\t"
            "Official Symbol Interactor A\tOfficial Symbol Interactor B\tSystem\tScore\n",
            "9{i}\t-\t5{b}\tn{a}\tn{b}\tTwo hybrid\t-\n",
            1,
        ),
        ("#ID(s) interactor A\tID(s) interactor B\tMethod\n", "n{a}\tn{b}\tpull down\n", 1),
        ("study,method,gene_a,gene_b,score\n", "s{i},pull down,n{a},n{b},2\n", 2),
    ],
)
def test_the_nodes_are_found_among_other_columns(read, header, line, weight):
    expected = {"-".join(sorted([f"n{a}", f"n{b}"])): weight for a, b in KARATE}
    assert edges_of(read(karate(header, line))) == expected


def test_brackets_in_a_cytoscape_node_stay(read):
    text = "interaction,name\npp,IL6 (human) (pp) TNF\npd,TNF (pd) p53 (mouse)\n"
    assert list(read(text).nodes) == ["IL6 (human)", "TNF", "p53 (mouse)"]
    with pytest.raises(ValueError, match="line 2, does not name two nodes"):
        read("SUID,name\n1,IL6 (human) (pp) TNF\n")


def test_measurements_are_not_taken_for_nodes(read):
    text = karate("betweenness,kind,left,right,weight\n", "{i}.25,pp,n{a},n{b},1\n")
    with pytest.raises(ValueError, match=r"column of measurements.*--columns"):
        read(text)
    assert read(text, columns=("left", "right")).n_edges == len(KARATE)


def test_gml_exponents_need_no_decimal_point(read):
    nodes = 'node [ id 0 label "a 1e5" ] node [ id 1 label "b" ] node [ id 2 label "c" ]'
    edges = "".join(
        f"edge [ source {a} target {b} weight {weight} ]\n"
        for a, b, weight in [(0, 1, "1e-05"), (1, 2, "3E+20"), (0, 2, "2.5e3")]
    )
    graph = read(f"# 2e5 in a comment\ngraph [ {nodes}\n{edges}]")
    assert edges_of(graph) == {"a 1e5-b": 1e-5, "b-c": 3e20, "a 1e5-c": 2500}


@pytest.mark.parametrize("scope", ['for="all"', 'for="edge"', ""])
def test_a_graphml_default_is_the_weight_of_edges_without_one(read, scope):
    key = f'<key id="w" {scope} attr.name="weight" attr.type="double"><default>5</default></key>'
    edges = '<edge source="a" target="b"><data key="w">2</data></edge><edge source="b" target="c"/>'
    assert edges_of(read(GRAPHML.format(f"{key}<graph>{edges}</graph>"))) == {"a-b": 2, "b-c": 5}


@pytest.mark.parametrize("kind", ["", 'yfiles.foldertype="group"', 'yfiles.foldertype="folder"'])
def test_nested_graphml_keeps_its_inner_nodes_and_edges(read, kind):
    inner = '<graph><node id="x"/><node id="y"/><edge source="x" target="y"/></graph>'
    outer = f'<node id="a"/><node id="g" {kind}>{inner}</node><edge source="a" target="x"/>'
    graph = read(GRAPHML.format(f"<graph>{outer}</graph>"))
    assert list(graph.nodes) == ["a", "g", "x", "y"] and len(graph.notes) == 1
    assert edges_of(graph) == {"a-x": 1, "x-y": 1}


def test_further_graphs_in_a_graphml_file_get_a_note(read):
    graph = read(GRAPHML.format(2 * '<graph><edge source="a" target="b" directed="true"/></graph>'))
    assert {"Took the first of the 2 graphs.", "Ignored the directions of the edges."} < {
        *graph.notes
    }


def test_a_two_mode_pajek_matrix_links_its_rows_to_its_columns(read):
    opening = "*Vertices 5 2\n1 a\n2 b\n3 x\n4 y\n5 z\n*Matrix\n"
    assert edges_of(read(opening + "1 0 3\n0 1 1\n")) == {"a-x": 1, "a-z": 3, "b-y": 1, "b-z": 1}
    for rows in ["1 0\n", "1 0 3\n0 1 1\n1 1 1\n"]:
        with pytest.raises(ValueError, match="must be 2 × 3"):
            read(opening + rows)


def test_a_banner_with_one_percent_sign_is_matrix_market(read):
    text = "%MatrixMarket matrix coordinate real general\n{} 2\n2 1 1.5\n3 2 2\n"
    assert edges_of(read(text.format("4 4"))) == {"1-2": 1.5, "2-3": 2}
    with pytest.raises(ValueError, match="5 × 4 matrix"):
        read(text.format("5 4"))


def test_an_encoding_is_named_or_given(read, tmp_path):
    text = "Łódź,Kraków\nKraków,Gdańsk\n"
    assert list(read(text, encoding="cp1250").nodes) == ["Łódź", "Kraków", "Gdańsk"]
    assert "--encoding" in read_graph(tmp_path / "graph").notes[-1]
    assert "--encoding" not in " ".join(read(text).notes)


def test_options_that_cannot_apply_say_so(read):
    table = "0,1,1,0\n1,0,1,0\n1,1,0,1\n0,0,1,0\n"
    assert "no effect" in read(table, header=True).notes[1]
    with pytest.raises(ValueError, match="--weight does not apply"):
        read(table, weight=3)
    with pytest.raises(ValueError, match="has nodes in that column"):
        read("1 2 5\n2 3 5\n", weight=2)

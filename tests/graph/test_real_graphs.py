import pytest
from sklearn.metrics import adjusted_mutual_info_score

from benchmarks.graph_data import labeled_graph
from rmtlearn.graph import CommunityDetection, overlap_score

pytestmark = pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")


# L_α at α = 0, 1/2 and 1, and the best overlap that Couillet (2016) prints for any method.
@pytest.mark.parametrize(
    ("name", "l_alpha", "best"),
    [
        ("polbooks", [0.743, 0.757, 0.214], 0.757),
        ("adjnoun", [0.571, 0.732, 0.054], 0.714),
        ("karate_factions", [0.176, 0.941, 0.353], 1),
        ("dolphins", [0.968, 0.968, 0.387], 0.968),
        ("polblogs", [0.897, 0.035, 0.040], 0.897),
        ("football", [0.858, 0.905, 0.905], 0.9),
    ],
)
def test_the_benchmark_of_the_lectures(real_data, name, l_alpha, best):
    adjacency, y = labeled_graph(real_data, name)

    def score(**settings):
        model = CommunityDetection(len(set(y)), random_state=0, **settings)
        return overlap_score(y, model.fit_predict(adjacency))

    assert round(score(), 3) >= best
    found = [score(method="l_alpha", degree_exponent=a) for a in (0, 0.5, 1)]
    # k-means has near ties that differ by one node.
    assert found == pytest.approx(l_alpha, abs=2 / len(y) + 0.001)


@pytest.mark.parametrize(
    ("name", "most", "information"),
    [("adjnoun", 2, 0.45), ("polblogs", 2, 0.7), ("cora", 22, 0.47), ("citeseer_full", 28, 0.32)],
)
def test_the_count_is_found(real_data, name, most, information):
    adjacency, y = labeled_graph(real_data, name)
    model = CommunityDetection(random_state=0).fit(adjacency)
    assert model.n_communities_ <= most
    assert adjusted_mutual_info_score(y, model.labels_) > information

import pytest

from rmtlearn.io._matrix_market import parse_matrix_market

BANNER = "%%MatrixMarket matrix coordinate pattern symmetric\n"


def test_one_triangle_gives_both():
    matrix = parse_matrix_market(BANNER + "2 2 1\n2 1", "a.mtx")
    assert matrix.toarray().tolist() == [[0, 1], [1, 0]]


def test_an_impossible_size_is_refused_from_the_header():
    with pytest.raises(MemoryError, match=r"would need 200\.0 TB"):
        parse_matrix_market(BANNER + f"{10**12} {10**12} 1\n2 1\n", "a.mtx")


@pytest.mark.parametrize("body", ["2 2 3\n2 1\n", "2 2 1\n3 1\n", "2 x\n", f"{10**30} 2 1\n1 1"])
def test_damage_is_named(body):
    with pytest.raises(ValueError, match="cannot be read as Matrix Market"):
        parse_matrix_market(BANNER + body, "a.mtx")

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


def parse_values(field, values):
    lines = "".join(f"1 {column} {value}\n" for column, value in enumerate(values, 1))
    text = f"%%MatrixMarket matrix coordinate {field} general\n% made, by D.\n"
    return parse_matrix_market(f"{text}1 {len(values)} {len(values)}\n{lines}", "a.mtx")


@pytest.mark.parametrize("field", ["real", "integer"])
def test_values_are_read_to_their_end(field):
    matrix = parse_values(field, ["1.5D+02", "2.0d-03", "1e+05", "2.7", "-4"])
    assert matrix.toarray().tolist() == [[150, 0.002, 100_000, 2.7, -4]]


def test_integers_stay_integers():
    assert parse_values("integer", [-(2**60) - 1, 3]).data.tolist() == [-(2**60) - 1, 3]


@pytest.mark.parametrize("value", ["1,5", "1.5-102", "1.2.3", "12kg", "1e"])
def test_a_value_that_only_starts_as_a_number_is_refused(value):
    with pytest.raises(ValueError, match=r"line 5, .* not a number"):
        parse_values("real", ["2.5", value])

"""Tables as particular tools lay them out."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rmtlearn import TrustWarning
from rmtlearn.io import read_table

pytestmark = pytest.mark.filterwarnings("error::rmtlearn.TrustWarning")

RNG = np.random.default_rng(0)
SAMPLES, GENES = [f"s{j}" for j in range(8)], [f"g{j}" for j in range(10)]
COUNTS = pd.DataFrame(RNG.poisson(30, (10, 8)), GENES, SAMPLES)
DAYS = pd.bdate_range("2024-01-01", periods=9, name="Date")
PRICES = pd.DataFrame(RNG.uniform(10, 20, (9, 3)).round(2), DAYS, ["AAA", "ID", "LOW"])
LONG = PRICES.reset_index().melt("Date", var_name="Ticker", value_name="Close")
VECTORS = RNG.standard_normal((6, 20)).round(3)


def has_hint(table):
    return "--transpose" in " ".join(table.notes)


def as_xlsx(frame):
    file = io.BytesIO()
    frame.to_excel(file)
    return file.getvalue()


@pytest.mark.parametrize("n_exons", [1, 30])
@pytest.mark.parametrize("separator", "\t,")
def test_feature_counts(read, n_exons, separator):
    def exons(cell):
        return [";".join([cell] * (n_exons if row % 3 else 1)) for row in range(10)]

    about = {"Chr": exons("1"), "Start": exons("10"), "End": exons("35"), "Strand": exons("+")}
    frame = pd.DataFrame({"Geneid": 7 * np.arange(10), **about, "Length": 900}, GENES).join(COUNTS)
    text = '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "a.gtf" \n'
    text += frame.to_csv(sep=separator, index=False)
    table = read(text, transpose=True)
    assert_array_equal(table.X, COUNTS.T)
    assert (table.ids.tolist(), table.feature_names[1]) == (SAMPLES, "7")
    assert_array_equal(read(text, transpose=True, ignore="Start,End,Length").X, COUNTS.T)
    assert_array_equal(read(text.upper()).X, COUNTS)
    assert_array_equal(read(text).X, COUNTS)
    assert has_hint(read(text))


@pytest.mark.parametrize("names", [["__no_feature", "__ambiguous"], ["N_unmapped", "N_noFeature"]])
def test_reads_in_no_gene_are_left_out(read, names):
    rest = pd.DataFrame(9000, names, SAMPLES)
    for frame in (pd.concat([COUNTS, rest]), pd.concat([COUNTS[:1], rest, COUNTS[1:]])):
        assert_array_equal(read(frame.to_csv(sep="\t"), transpose=True).X, COUNTS.T)
        assert_array_equal(read(frame.to_csv(header=False), transpose=True).X, COUNTS.T)
        assert_array_equal(read(frame.to_parquet()).X, COUNTS)
        assert_array_equal(read(frame.T.to_csv()).X, COUNTS.T)


@pytest.mark.parametrize("measure", ["LFQ intensity ", "Intensity "])
@pytest.mark.parametrize("transpose", [False, True])
def test_maxquant(read, measure, transpose):
    frame = pd.DataFrame(
        {
            "Protein IDs": [f"{gene};Q1" for gene in GENES],
            "Peptide counts (all)": ["5;2", "7"] * 5,
            "Fasta headers": 'sp|P1|A, the "big" one',
            "Intensity": 5,
            **COUNTS.add_prefix("Intensity ") * 2,
            **COUNTS.add_prefix(measure),
            "Reverse": ["+"] + [""] * 9,
            "Potential contaminant": [""] * 9 + ["+"],
            "Evidence IDs": ";".join(map(str, range(200))),
        }
    )
    table = read(frame.to_csv(sep="\t", index=False), transpose=transpose)
    assert_array_equal(table.X, COUNTS[1:-1].T)
    assert (table.ids.tolist(), table.feature_names[0]) == (SAMPLES, "g1;Q1")


@pytest.mark.parametrize("codes", ["Transform:,5,2\n", "factors,0,1\ntransform,5,2\n"])
def test_fred(read, codes):
    text = f"sasdate,GDP,RATE\n{codes}3/1/1959,1.5,2\n6/1/1959,2.5,4\n9/1/1959,3.5,1\n,,\n"
    table = read(text, in_time_order=True)
    assert (table.X[:, 0].tolist(), table.dates.month.tolist()) == ([1.5, 2.5, 3.5], [3, 6, 9])


def test_an_unknown_row_among_dates_brings_a_caution(read):
    with pytest.warns(TrustWarning, match="'Lag' in row 1"):
        read("date,a,b\nLag,5,2\n2020-01-01,1.5,2\n2020-02-01,2.5,4\n2020-03-01,3.5,1\n")


@pytest.mark.parametrize("save", [pd.DataFrame.to_csv, pd.DataFrame.to_parquet, as_xlsx])
@pytest.mark.parametrize("by_ticker", [False, True])
@pytest.mark.parametrize("close", ["Close", "Adj Close"])
def test_quotes_by_ticker(read, save, by_ticker, close):
    fields = {"Close": PRICES + 1, close: PRICES, "Low": PRICES - 1, "Volume": PRICES * 0}
    frame = pd.concat(fields, axis=1, names=["Price", "Ticker"])
    frame = frame.swaplevel(axis=1).sort_index(axis=1) if by_ticker else frame
    table = read(save(frame), returns=True)
    assert_allclose(table.X, PRICES.pct_change()[1:])
    assert (table.feature_names.tolist(), table.dates[0]) == (list(PRICES), DAYS[1])


def test_quotes_of_one_ticker_and_with_joined_names(read):
    one = pd.concat({"Close": PRICES[["AAA"]], "High": PRICES[["AAA"]] + 1}, axis=1)
    assert_array_equal(read(one.to_csv()).X, PRICES[["AAA"]])
    assert_array_equal(read("Prices\n\n" + one.to_csv()).X, PRICES[["AAA"]])
    assert_array_equal(read(one.to_csv(), target="High", in_time_order=True).X, PRICES[["AAA"]] + 1)
    plain = (
        "Date,Open,Close\n2024-01-01,null,null\n2024-01-02,1,2\n2024-01-03,5,3\n2024-01-04,2,2\n"
    )
    assert read("Symbol,AAA\n" + plain, missing="keep").X.shape == (4, 2)
    joined = PRICES.add_suffix(".Adjusted").join((PRICES + 1).add_suffix(".Close"))
    assert_allclose(read(joined.to_csv(), returns=True).X, PRICES.pct_change()[1:])
    assert "AAA.Close" in read(joined.to_csv()).feature_names


@pytest.mark.parametrize(
    "data",
    [
        LONG.to_csv(index=False),
        LONG.to_csv(),
        LONG.to_parquet(),
        LONG[::-1].to_csv(index=False, date_format="%Y%m%d"),
        LONG.sort_values("Date")[["Ticker", "Close", "Date"]].to_csv(index=False),
        LONG.assign(Company=LONG["Ticker"] + " Inc").to_csv(index=False),
    ],
    ids=["plain", "indexed", "parquet", "newest first", "by date", "two names"],
)
def test_a_long_table_is_pivoted(read, data):
    table = read(data)
    assert_array_equal(table.X, PRICES[table.feature_names])
    assert table.dates.tolist() == DAYS.tolist()
    assert read(data, returns=True).X.shape == (8, 3)
    assert read(data, pivot="no").X.shape == (27, 1)
    assert read(data, like=table).X.shape == (9, 3)


def test_a_long_table_as_series(read):
    def series(frame, **options):
        settings = {"in_time_order": True, "numeric_target": True, "target_only": True}
        return read(frame.to_csv(index=False), **settings | options)

    assert_array_equal(series(LONG.assign(Volume=LONG["Close"] * 7)).X, PRICES)
    assert_array_equal(series(LONG, target="low").target, PRICES["LOW"])
    assert_array_equal(series(LONG.assign(Ticker=np.repeat([4, 9, 17], 9))).X, PRICES)
    two = LONG.rename(columns={"Close": "sales"}).assign(visits=LONG["Close"] + 1)
    with pytest.raises(ValueError, match="--pivot 'Date,Ticker,sales'"):
        series(two)
    assert_array_equal(series(two, pivot="date,ticker,visits").X, PRICES + 1)
    assert_array_equal(series(two, target="visits").X, PRICES + 1)
    with pytest.raises(ValueError, match=r"second value for '2024-01-01', 'AAA'.*line 29"):
        series(pd.concat([LONG, LONG[:1]]))
    assert np.isnan(read(LONG[1:].to_csv(), missing="keep").X).sum() == 1


def test_lines_that_are_samples_are_not_pivoted(read):
    assert read(LONG.to_csv(index=False), target="Ticker").X.shape == (27, 1)
    assert read(LONG.assign(size=RNG.random(27)).to_csv(index=False)).X.shape == (27, 2)
    hourly = LONG.assign(Ticker=np.repeat(["9:00", "10:00", "11:00"], 9))
    assert read(hourly.rename(columns={"Ticker": "Time"}).to_csv(), returns=True).X.shape == (26, 1)
    text = COUNTS.stack().rename_axis(["gene", "mouse"]).rename("n").to_csv()
    assert "--pivot" in " ".join(read(text).notes)
    assert_array_equal(read(text, pivot="mouse,gene,n").X, COUNTS.T)


@pytest.mark.parametrize(
    "save",
    [
        lambda frame: frame.to_csv(index=False),
        lambda frame: frame.to_csv(index=False, sep="\t"),
        lambda frame: frame.to_csv(index=False).replace("[", "{").replace("]", "}"),
        lambda frame: frame.assign(e=list(VECTORS)).to_csv(index=False),
        lambda frame: frame.assign(e=list(map(tuple, VECTORS))).to_csv(index=False),
        lambda frame: frame.to_parquet(),
        lambda frame: frame.to_json(orient="records", lines=True),
        lambda frame: frame.to_json(orient="records", indent=1),
    ],
    ids=["list", "tabs", "braces", "numpy", "scalars", "parquet", "json lines", "json"],
)
@pytest.mark.parametrize("others", [{}, {"n_tokens": [9, 4, 8, 4, 7, 1], "text": "a, b\n(c)"}])
def test_a_column_of_vectors(read, save, others):
    ids = [f"doc{row}" for row in range(6)]
    data = save(pd.DataFrame({"id": ids, **others, "e": VECTORS.tolist()}))
    table = read(data)
    assert_array_equal(table.X, VECTORS)
    assert (table.ids.tolist(), set(table.annotations)) == (ids, set(others))
    assert_array_equal(read(data, like=table).X, VECTORS)
    if others:
        assert read(data, keep="n_tokens").X[:, -1].tolist() == others["n_tokens"]
        assert read(data, target="n_tokens", numeric_target=True).target[0] == 9


def test_vectors_that_cannot_be_used_name_their_cause(read):
    frame = pd.DataFrame({"e": [[1.5, 2, 3, 4]] * 20})
    with pytest.raises(ValueError, match="one of 3 in row 21"):
        read(pd.concat([frame, pd.DataFrame({"e": [[1, 2, 3]]})]).to_parquet())
    with pytest.raises(ValueError, match="vectors in 'e', 'f'"):
        read(frame.assign(f=frame["e"]).to_csv())
    assert read(frame.assign(f=frame["e"]).to_csv(), ignore="f").X.shape == (20, 4)
    with pytest.raises(ValueError, match="cut short"):
        read(pd.DataFrame({"e": list(RNG.random((3, 2000)))}).to_csv())


@pytest.mark.parametrize("name", ["Grand Total", "All"])
def test_the_totals_of_a_pivot_table(read, name):
    frame = COUNTS.assign(**{name: COUNTS.sum(axis=1)})
    frame.loc[name] = frame.sum()
    assert_array_equal(read(as_xlsx(frame)).X, COUNTS)
    assert_array_equal(read(frame.to_csv(), transpose=True).X, COUNTS.T)
    by_year = frame.set_axis([*range(2015, 2023), name], axis=1).rename_axis("Row Labels")
    assert_array_equal(read("Sum of n,Column Labels" + "," * 8 + "\n" + by_year.to_csv()).X, COUNTS)
    assert read(frame.to_csv(), keep=name).X.shape == (10, 9)
    assert read(frame.to_csv(), target=name).X.shape == (10, 8)
    assert read(COUNTS.rename(columns={"s7": name}).to_csv()).X.shape == (10, 8)


@pytest.mark.parametrize(
    ("name", "values", "why"),
    [
        ("overall", COUNTS.sum(axis=1), "sum of the others"),
        ("unassigned reads", 150 + np.arange(10) % 3, "named like a total"),
        ("bp", 2000 + np.arange(10) % 3, "over ten times"),
    ],
)
@pytest.mark.parametrize("transpose", [False, True])
def test_a_column_unlike_the_others_brings_a_caution(read, name, values, why, transpose):
    text = COUNTS.assign(**{name: values}).to_csv()
    with pytest.warns(TrustWarning, match=f"column '{name}' .*{why}"):
        read(text, transpose=transpose)
    assert not read(text, transpose=transpose, ignore=name).cautions


def test_a_row_of_the_rest_and_a_column_about_genes_bring_a_caution(read):
    with pytest.warns(TrustWarning, match="row 'other'"):
        read(pd.concat([COUNTS, pd.DataFrame(400, ["other"], SAMPLES)]).to_csv(), transpose=True)
    genes = pd.DataFrame(np.outer(np.arange(1, 61) ** 2, np.arange(1, 9)) + 1, columns=SAMPLES)
    genes = genes.add_prefix("g", axis=0).rename({"g58": "Unassigned"})
    with pytest.warns(TrustWarning, match="row 'Unassigned'"):
        read(genes.to_csv(), transpose=True)
    with pytest.warns(TrustWarning, match="'gene_length' is not named like a sample"):
        read(COUNTS.assign(gene_length=COUNTS["s0"]).to_csv(), transpose=True)


def test_leaving_out_nearly_all_as_text_brings_a_caution(read):
    answers = pd.DataFrame(RNG.choice(["yes", "no"], (10, 5))).add_prefix("q")
    text = answers.assign(age=RNG.random(10)).to_csv()
    with pytest.warns(TrustWarning, match="rests on 'age' alone"):
        read(text)
    assert not read(text, categories=True).cautions


@pytest.mark.parametrize("statistics", [["sum", "mean"], ["mean", "std"], ["min", "sum", "max"]])
def test_several_last_rows_of_statistics_are_skipped(tmp_path, statistics):
    frame = pd.DataFrame(np.random.default_rng(0).gamma(9, size=(9, 3)), list("abcdefghi"))
    pd.concat([frame, frame.agg(statistics)]).add_prefix("x").to_csv(tmp_path / "t.csv")
    np.testing.assert_allclose(read_table(tmp_path / "t.csv").X, frame)


def test_a_json_list_of_lists_is_not_taken_for_one_row(tmp_path):
    pd.DataFrame(np.eye(3)).to_json(tmp_path / "t.json", orient="values")
    with pytest.raises(ValueError, match="JSON list of lists"):
        read_table(tmp_path / "t.json")

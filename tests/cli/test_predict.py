import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from rmtlearn.io import load_model, save_model
from rmtlearn.linear_model import LinearClassifier
from rmtlearn.neural_network import EchoStateForecaster, EchoStateRegressor, RandomFeatures

pytestmark = pytest.mark.filterwarnings("ignore::rmtlearn.TrustWarning")


@pytest.fixture
def frame(run_cli):
    """old.csv, and new.csv with its columns in another order."""
    rng = np.random.default_rng(0)
    kind = rng.integers(2, size=80)
    frame = pd.DataFrame(rng.poisson(20 + 20 * kind[:, None] * [1, 1, 0, 0, 1], (80, 5)) + 1)
    frame = frame.set_axis(list("abcde"), axis=1).set_axis([f"s{i}" for i in range(80)])
    frame = frame.assign(town=rng.choice(["x", "y"], 80), label=np.where(kind, "yes", "no"))
    frame[:60].to_csv("old.csv", index_label="sample")
    frame.iloc[60:, ::-1].to_csv("new.csv", index_label="sample")
    return frame


@pytest.mark.parametrize(
    "command",
    [
        "classify --target label --categories --level 0.8",
        "classify --target label --method linear",
        "classify --target label --method semi-supervised",
        "classify --target label --method random-features",
        "cluster --target label",
        "cluster --tree",
        "denoise",
        "outliers --returns --significance 0.2",
        "regress --target a --level 0.5",
        "regress --target a --method linear --ignore b",
    ],
)
def test_a_saved_model_gives_what_the_commands_own_predict_does(run_cli, frame, command):
    name, *options = command.split()
    options += ["--predict", "new.csv", "--out", "own.csv", "--save", "m.rmt", "--json"]
    own = json.loads(run_cli(name, "old.csv", *options).stdout)
    later = json.loads(run_cli("predict", "m.rmt", "new.csv", "--out", "o.csv", "--json").stdout)
    assert Path("o.csv").read_text() == Path("own.csv").read_text()
    assert later["details"][0] in own.pop("details")
    assert own == {key: later[key] for key in own}


def test_the_file_is_read_as_the_fitted_one_was_unless_told_otherwise(run_cli, frame):
    numbers = frame[list("abcde")].astype(float)
    numbers.iloc[70, 0] = -999
    numbers[:60].T.to_csv("old_genes.csv", index_label="gene")
    numbers[60:].T.to_csv("new_genes.csv", index_label="gene")
    numbers[60:].to_csv("new_rows.csv", index_label="sample")
    frame[["label"]].to_csv("sheet.csv", index_label="sample")
    options = ["--transpose", "--na", -999, "--labels", "sheet.csv", "--missing", "mean"]
    run_cli("classify", "old_genes.csv", *options, "--predict", "new_genes.csv", "--out", "a.csv")
    run_cli("classify", "old_genes.csv", *options, "--save", "m.rmt")
    alike = run_cli("predict", "m.rmt", "new_genes.csv", "--out", "b.csv", "--report", "r.html")
    assert "--transpose, --missing, --na" in alike.stderr
    assert Path("b.csv").read_text() == Path("a.csv").read_text()
    assert "<img" in Path("r.html").read_text("utf-8")
    afresh = ["--afresh", "--na", -999, "--labels", "sheet.csv", "--json", "--out", "c.csv"]
    facts = json.loads(run_cli("predict", "m.rmt", "new_rows.csv", *afresh).stdout)
    assert facts["measured_error"] == 0
    assert list(pd.read_csv("c.csv").predicted) == list(frame.label[60:])


def test_rows_on_another_scale_void_the_predicted_error(run_cli, frame):
    run_cli("classify", "old.csv", "--target", "label", "--save", "m.rmt")
    (1000 * frame[list("abcde")]).to_csv("new.csv")
    facts = json.loads(run_cli("predict", "m.rmt", "new.csv", "--json").stdout)
    assert facts["predicted_error"] is None
    assert facts["cautions"]


def test_models_pass_between_python_and_the_command_line(run_cli, frame):
    rows, new = frame.drop(columns="label"), slice(60, None)
    model = LinearClassifier().fit(rows[:60], frame.label[:60])
    save_model(model, "python.rmt")
    run_cli("predict", "python.rmt", "new.csv", "--out", "o.csv")
    assert_allclose(
        pd.read_csv("o.csv").probability_yes, model.predict_proba(rows[new])[:, 1], 1e-5
    )
    options = ["--target", "label", "--predict", "new.csv", "--out", "o.csv", "--save", "m.rmt"]
    run_cli("classify", "old.csv", *options)
    probabilities = load_model("m.rmt").predict_proba(frame.iloc[new, ::-1])
    assert_allclose(pd.read_csv("o.csv").probability_yes, probabilities[:, 1], 1e-5)


def test_a_saved_feature_test_needs_and_keeps_only_the_selected_columns(run_cli, frame):
    run_cli("features", "old.csv", "--target", "label", "--save", "m.rmt")
    frame[["e", "b", "a"]].to_csv("new.csv", index_label="sample")
    run_cli("predict", "m.rmt", "new.csv", "--out", "o.csv")
    assert_allclose(pd.read_csv("o.csv", index_col="sample"), frame[["a", "b", "e"]])
    frame[["c", "b", "a"]].to_csv("new.csv")
    assert "lacks the selected" in run_cli("predict", "m.rmt", "new.csv").stderr


def test_a_model_with_no_names_takes_the_columns_in_order(run_cli, frame):
    X = frame[list("abcde")].to_numpy(float)
    features, sequence = RandomFeatures(3).fit(X), EchoStateRegressor("linear").fit(X, X[:, 0])
    for model, expected in [(features, features.transform(X)), (sequence, sequence.predict(X))]:
        save_model(model, "m.rmt")
        run_cli("predict", "m.rmt", "old.csv", "--out", "o.csv")
        assert_allclose(pd.read_csv("o.csv").iloc[:, 1], expected.reshape(80, -1)[:60, 0], 1e-5)
    result = run_cli("predict", "m.rmt", "old.csv", "--ignore", "a")
    assert "has 4 numeric columns. The model has 5" in result.stderr


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("rows", [slice(0, None), slice(100, None), slice(100, 101), slice(100)])
def test_a_saved_forecaster_goes_on_from_the_files_new_rows(run_cli, dated, rows):
    values = np.sin(np.arange(110) / 2) + 0.1 * np.random.default_rng(0).standard_normal(110)
    months = pd.date_range("2010-03", periods=113, freq="MS").strftime("%Y-%m")
    series = pd.DataFrame({"month": months[:110], "sales": values}).iloc[:, int(not dated) :]
    series[:100].to_csv("old.csv", index=False)
    series[rows].to_csv("new.csv", index=False)
    run_cli("forecast", "old.csv", "--horizon", 3, "--level", 0.8, "--save", "m.rmt")
    run_cli("predict", "m.rmt", "new.csv", "--out", "o.csv")
    end, model = rows.stop or 110, EchoStateForecaster(3, random_state=0).fit(values[:100])
    expected = (model.update(values[100:end]) if end > 100 else model).forecast(0.8)
    out = pd.read_csv("o.csv", index_col=0)
    assert_allclose(out.T, expected, atol=1e-4)
    assert list(out.index) == (list(months[end : end + 3]) if dated else [1, 2, 3])


def test_a_saved_forecaster_takes_new_known_inputs(run_cli):
    promo = np.r_[np.random.default_rng(0).random(100) < 0.2, 0, 0]
    days = pd.date_range("2020-01-01", periods=102)
    sales = np.r_[100 + 30 * promo[:100] + np.sin(np.arange(100)) / 9, np.nan, np.nan]
    plan = pd.DataFrame({"day": days, "sales": sales, "promo": np.where(promo, "sale", "")})
    plan.to_csv("old.csv", index=False)
    run_cli("forecast", "old.csv", "--target", "sales", "--exogenous", "promo", "--save", "m.rmt")
    plan[-4:].assign(promo=["", "", "", "sale"]).to_csv("new.csv", index=False)
    run_cli("predict", "m.rmt", "new.csv", "--out", "o.csv", "--report", "r.html")
    assert_allclose(pd.read_csv("o.csv").forecast, [100, 130], atol=1)
    plan[-4:].assign(promo="strike").to_csv("new.csv", index=False)
    assert "never saw 'promo' as 'strike'" in run_cli("predict", "m.rmt", "new.csv").stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict old.csv new.csv", "old.csv is not a model file"),
        ("predict absent.rmt new.csv", "absent.rmt: No such file"),
        ("predict m.rmt new.csv --out m.rmt", "is an input"),
        ("predict m.rmt new.csv --level 0.9", "--level is of no use"),
        ("classify old.csv --target label --save old.csv", "is an input"),
        ("classify old.csv --target label --save m.pkl", "cannot write .pkl"),
        ("classify old.csv --target label --save o --out o", "a file of its own"),
    ],
)
def test_misuse_is_named(run_cli, frame, command, message):
    save_model(RandomFeatures(3).fit(frame[list("abcde")]), "m.rmt")
    result = run_cli(*command.split())
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_a_repeated_gene_symbol_is_matched_copy_by_copy(run_cli, frame):
    genes = frame[list("abcde")].T
    frame[["label"]].to_csv("sheet.csv", index_label="sample")
    for name, symbols in {"distinct": "abcde", "repeated": "abcca"}.items():
        named = genes.set_axis(list(symbols))
        named.iloc[:, :60].to_csv("fit.csv", index_label="gene")
        named.iloc[:4, 60:].to_csv("later.csv", index_label="gene")
        options = "--transpose --labels sheet.csv --method linear --save m.rmt --predict later.csv"
        assert not run_cli("classify", "fit.csv", *options.split(), "--out", "own.csv").exit_code
        run_cli("predict", "m.rmt", "later.csv", "--out", f"{name}.csv")
        assert Path("own.csv").read_text() == Path(f"{name}.csv").read_text()
    assert Path("distinct.csv").read_text() == Path("repeated.csv").read_text()


def test_a_name_that_only_the_new_file_repeats_is_cautioned(run_cli, frame):
    run_cli("classify", "old.csv", "--target", "label", "--method", "linear", "--save", "m.rmt")
    frame[list("abcdea")].to_csv("twice.csv", index_label="sample")
    found = json.loads(run_cli("predict", "m.rmt", "twice.csv", "--json").stdout)
    assert "more columns named 'a' than the fitted file" in found["cautions"][0]
    assert found["details"][-1].endswith("add --out FILE to keep the results.")


def test_an_error_that_refutes_the_predicted_one_is_the_verdict(run_cli, frame):
    run_cli("classify", "old.csv", "--target", "label", "--method", "linear", "--save", "m.rmt")

    def predicted(labels):
        frame.assign(label=frame["label"].map(labels)).to_csv("later.csv", index_label="sample")
        return json.loads(run_cli("predict", "m.rmt", "later.csv", "--json").stdout)

    assert predicted({"yes": "yes", "no": "no"})["verdict"].startswith("Expect about")
    assert "did not hold" in predicted({"yes": "no", "no": "yes"})["verdict"]
    recoded = predicted({"yes": 1, "no": 0})
    assert "include '0' and '1'; the model knows only 'no' and 'yes'" in recoded["cautions"][0]
    assert "measured_error" not in recoded


@pytest.mark.parametrize("command", ["cluster", "denoise"])
def test_rows_in_other_units_void_clusters_and_denoising(run_cli, frame, command):
    frame.assign(b=1000 * frame["b"]).to_csv("later.csv", index_label="sample")
    options = ["--out", "o.csv", "--json"]
    own = run_cli(command, "old.csv", "--predict", "later.csv", "--save", "m.rmt", *options)
    for run in (own, run_cli("predict", "m.rmt", "later.csv", *options)):
        found = json.loads(run.stdout)
        assert "some are unlike the fitted ones" in found["verdict"]
        assert "Column 'b' has values far outside" in found["cautions"][0]

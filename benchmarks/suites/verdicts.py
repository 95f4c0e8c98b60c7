"""What the library says about itself, beside what the manual's other tables measured."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Table

RECORDED = Path(__file__).parents[2] / "docs/benchmarks/tables"
NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


def recorded(name):
    """A table of the manual as text, indexed by its first column."""
    lines = (RECORDED / f"{name}.md").read_text("utf-8").splitlines()
    header, _, *rows = ([c.strip() for c in x.split("|")[1:-1]] for x in lines if x.startswith("|"))
    return pd.DataFrame(rows, columns=header).set_index(header[0])


def numbers(cells, place=0):
    """The number at this place in each cell."""
    return np.array([float(NUMBER.findall(cell)[place]) for cell in np.ravel(cells) if cell])


def spread(values, unit=""):
    """Write the median, and the least and the most."""
    low, middle, high = (f"{x:.3g}{unit}" for x in np.quantile(values, [0, 0.5, 1]))
    return middle if low == high else f"{middle} ({low} to {high})"


def percent(values):
    return spread(values, "%")


def count(cells):
    """Add up cells of the form "9 of 10"."""
    return f"{numbers(cells).sum():.0f} of {numbers(cells, 1).sum():.0f}"


def of_errors():
    auto = recorded("auto.predicted_error")
    many, few = auto[auto["test rows"] != "fewer"], auto[auto["test rows"] == "fewer"]
    for rows, which in [(many, "100 test rows or more"), (few, "fewer test rows")]:
        ratio, covered = numbers(rows["predicted over real"]), numbers(rows["covered, %"])
        yield f"Auto: predicted over real error, {which}", "1", spread(ratio)
        yield "… its interval holds the test error", "95%", percent(covered)
    for model, name, error, covers in [
        ("LS-SVM", "svm_honesty.predicted_error", "error", "covered"),
        ("`LinearClassifier`", "linear.honesty", "test error", "covers"),
        ("Semi-supervised", "semi_supervised.honesty", "real", "covers"),
    ]:
        table = recorded(name)
        bias, real = numbers(table.loc["mean", ["bias", error]])
        yield f"{model}: predicted over real error", "1", spread([1 + bias / real])
        yield "… its interval holds the test error", "95%", percent(numbers(table[covers][:-1]))
    series = recorded("echo_state.forecasts")
    yield "Forecasts: predicted over real error", "1", spread(numbers(series["predicted / actual"]))


def of_rows():
    for what, name in [
        ("A row's interval holds its target", "new_rows.real_intervals"),
        ("A row's set holds its class", "new_rows.sets"),
    ]:
        yield what, "90%", percent(100 * numbers(recorded(name)["ours: covers"]))
    for what, name in [("", "forecasts"), (", on trending series", "trends")]:
        covered = 100 * numbers(recorded(f"echo_state.{name}")["coverage"])
        yield f"A forecast's interval holds{what}", "90%", percent(covered)
    alarms = numbers(recorded("outliers.detection")["OutlierDetector"], 1)
    yield "Ordinary rows flagged as outliers", "5%", percent(alarms)
    alarms = numbers(recorded("new_rows.guard").filter(like="false").loc["all"])
    yield "Ordinary batches called unlike the fitted rows", "at most 5%", percent(alarms)


def of_tests():
    shuffled = [
        *recorded("auto.shuffled_targets")["p ≤ 0.05, %"],
        *recorded("svm_honesty.shuffled_labels")["p ≤ 0.05"],
        recorded("linear.honesty").loc["mean", "shuffled: p ≤ 0.05"],
    ]
    yield "A link found with shuffled targets", "5%", percent(numbers(shuffled))
    shares = 100 * numbers(recorded("features.power")["ours"][:-1])
    yield "False share of the features found, with planted effects", "at most 10%", percent(shares)
    draws = numbers(recorded("features.no_effect")["ours"])
    yield "Any feature found with random labels", "at most 10%", percent(draws)
    ranks = recorded("pca.shuffled_columns")["shuffles with rank 0"]
    yield "No component found in shuffled columns", "99%", count(ranks)
    stated, real = map(numbers, recorded("pca.reliability").iloc[:, -2:].to_numpy().T)
    yield "Components: stated over measured reliability", "1", spread(stated / real)
    tried, alarms = numbers(recorded("graphs.no_structure").loc["all"])
    yield "Communities found in rewired graphs", "at most 1%", f"{alarms:.0f} of {tried:.0f}"


def of_risk():
    cells = recorded("risk.forecasts")[["least variance", "equal weights"]]
    yield "Realized over forecast volatility", "1", spread(numbers(cells))
    yield "Days beyond the 99% value at risk", "1%", percent(numbers(cells, 1))


def of_simulations():
    noisy = 100 * numbers(recorded("new_rows.simulated_intervals")["ours: noisiest tenth"])
    yield "A row's interval holds, in the noisiest tenth", "90%", percent(noisy)
    found = numbers(recorded("clustering.false_alarms")["found clusters, %"])
    yield "Clusters found in one Gaussian cloud", "at most 1%", percent(found)
    split = numbers(recorded("clustering.single_clouds")["split"][:-1]) / 8
    yield "Clusters found in another cloud with one peak", "at most 1%", percent(100 * split)
    yield (
        "One cluster in independent counts",
        "99%",
        count(recorded("counts.no_structure").iloc[:, 1]),
    )
    true, false = map(numbers, recorded("counts.markers").iloc[-2:, 1:3].to_numpy().T)
    yield "False share of marker genes", "at most 5%", percent(100 * false / (true + false))
    alarms = numbers(recorded("risk.dependent")["OutlierDetector"])
    yield "Autocorrelated rows flagged as outliers", "5%", percent(alarms)


def table_of(title, *claims):
    method = (
        "Gathered from the tables further down, which give the methods. A cell has the median over "
        "the rows of its table, then the least and the most."
    )
    rows = [dict(zip(("claim", "promised", "measured"), claim, strict=True)) for claim in claims]
    return Table(title, method, rows)


def real_data(data):
    return table_of("On real data", *of_errors(), *of_rows(), *of_tests(), *of_risk())


def simulations(data):
    return table_of("On simulated data", *of_simulations())


TABLES = [real_data, simulations]

"""Reading and writing tables, beside pandas."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Table, compare
from rmtlearn.io import read_table
from rmtlearn.io._write import atomic_text_file, write_csv

# Rows repeat after this many, which spares most of the time to write the file.
DISTINCT_ROWS = 10_000


def write_table(path, n_rows, n_columns, id_form="s{}", separator=",", decimal="."):
    """Gaussian cells with six decimals, under a header and after an id unless `id_form` is None."""
    X = np.random.default_rng(0).standard_normal((min(n_rows, DISTINCT_ROWS), n_columns))
    cells = separator.join(["%.6f"] * n_columns)
    lines = [(cells % tuple(row)).replace(".", decimal) for row in X.tolist()]
    names = ["id"] * bool(id_form) + [f"x{column}" for column in range(n_columns)]
    opening = id_form + separator if id_form else ""
    with path.open("w") as file:
        file.write(separator.join(names) + "\n")
        file.writelines(f"{opening.format(row)}{lines[row % len(X)]}\n" for row in range(n_rows))


def beside_pandas(n_rows, n_columns, repeats, id_form="s{}", separator=",", decimal="."):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        write_table(path, n_rows, n_columns, id_form, separator, decimal)
        methods = {
            "ours": lambda: read_table(path).X.shape,
            "pandas": lambda: pd.read_csv(path, sep=separator, decimal=decimal).shape,
        }
        ours, pandas = compare(methods, repeats).values()
        assert ours.result == (n_rows, n_columns)
        return {
            "size": f"{n_rows:,} × {n_columns:,}",
            "file, MB": path.stat().st_size / 1e6,
            "seconds": ours.seconds,
            "time / pandas": ours.seconds / pandas.seconds,
            "peak MB": ours.megabytes,
            "pandas' peak MB": pandas.megabytes,
        }


def speed(data):
    forms = [
        ("with ids", 100, 50_000, {}),
        ("with ids", 1_000_000, 20, {}),
        ("numbers alone", 1_000_000, 20, {"id_form": None}),
        ("quoted ids", 200_000, 20, {"id_form": '"s{}"'}),
        ("commas inside quoted ids", 200_000, 20, {"id_form": '"s, {}"'}),
        ("semicolons, decimal commas", 200_000, 20, {"separator": ";", "decimal": ","}),
    ]
    return Table(
        "Reading a CSV file",
        "`read_table` against `pandas.read_csv`, which is told the separator and the decimal mark. "
        "CPU time, median of three runs in turn. The targets are 1.2 times pandas' time at "
        "1,000,000 × 20, and twice its time with commas inside quotes.",
        [{"form": form, **beside_pandas(n, p, 3, **style)} for form, n, p, style in forms],
    )


def growth(data):
    return Table(
        "Growth of reading",
        "A CSV file with ids at a usual size, with ten times the rows, and with ten times the "
        "columns. CPU time, median of three runs.",
        [beside_pandas(n, p, 3) for n, p in [(2000, 500), (20_000, 500), (2000, 5000)]],
    )


def writing(data):
    def write(path, ids, names, X):
        with atomic_text_file(path) as file:
            write_csv(file, [("id", ids), (names, X)])

    rows = []
    for n_rows, n_columns in [(100, 5000), (25_000, 20)]:
        X = np.random.default_rng(0).standard_normal((n_rows, n_columns))
        frame = pd.DataFrame(X).add_prefix("x").add_prefix("s", axis=0)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "result.csv")
            ours, pandas = compare(
                {
                    "ours": partial(write, path, frame.index, frame.columns, X),
                    "pandas": partial(frame.to_csv, path),
                },
                repeats=3,
            ).values()
        size, ratio = f"{n_rows:,} × {n_columns:,}", ours.seconds / pandas.seconds
        rows.append({"size": size, "seconds": ours.seconds, "time / pandas": ratio})
    return Table(
        "Writing a matrix",
        "What `--out` does with a matrix of floats, against `DataFrame.to_csv`. Both keep every "
        "digit. CPU time, median of three runs in turn.",
        rows,
    )


TABLES = [speed, growth, writing]

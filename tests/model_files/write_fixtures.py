"""Add to format_1/ a model file, with its rows and results, for each case that has none.

Run `python -m tests.model_files.write_fixtures` after adding a case to the zoo. A file that exists
is never replaced: it stands for those that users hold.
"""

import contextlib
import json
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from rmtlearn.io import save_model
from tests.model_files import zoo

FOLDER = Path(__file__).with_name("format_1")
COMMANDS = {
    "classify": "--target label --categories --na -999 --missing mean --level 0.8",
    "outliers": "--returns --ignore promo",
    "forecast": "--target a --exogenous promo --horizon 2",
}


def as_json(X):
    if isinstance(X, pd.DataFrame):
        return {"frame": X.to_dict("list")}
    cells = X.toarray() if sparse.issparse(X) else X
    return {"cells": cells.tolist(), "dtype": cells.dtype.str, "sparse": sparse.issparse(X)}


def from_json(saved):
    if "frame" in saved:
        return pd.DataFrame(saved["frame"])
    cells = np.array(saved["cells"], saved["dtype"])
    return sparse.csr_array(cells) if saved["sparse"] else cells


def write(name, case):
    path = FOLDER / f"{name}.rmt"
    if path.exists() or path.with_suffix(".json").exists():
        print(f"{path.name} exists, and is left as it is.")
        return
    model, (X, extras) = case.fit(), case.new_rows()
    record = {
        "X": as_json(X),
        "extras": {key: as_json(values) for key, values in extras.items()},
        "results": {key: as_json(x) for key, x in zoo.results(model, X, extras).items()},
        "summary": model.summary().to_dict(),
    }
    save_model(model, path)
    path.with_suffix(".json").write_text(json.dumps(record) + "\n", "utf-8")


def write_from_command(name, options):
    """The file that a command saves, a new table, and what `rmtlearn predict` makes of that."""
    folder = FOLDER / "commands" / name
    if folder.exists():
        print(f"{name}/ exists, and is left as it is.")
        return
    folder.mkdir(parents=True)
    rng, days = np.random.default_rng(0), pd.date_range("2020-01-01", periods=66, name="day")
    promo = rng.random(66) < 0.4
    table = pd.DataFrame(rng.normal(50 + 9 * promo, 1, (3, 66)).T.round(2), days, list("abc"))
    table = table.assign(promo=np.where(promo, "sale", "none"), label=np.where(promo, "up", "down"))
    gap = {"classify": -999, "forecast": np.nan}.get(name, 50)
    old, new = table[:62].copy(), table[60:].copy()
    for rows in (old, new):
        rows.iloc[-2:, 0] = gap
    with contextlib.chdir(folder):
        old.to_csv("old.csv")
        new.to_csv("new.csv")
        for line in [
            f"{name} old.csv {options} --save model.rmt --out out.csv",
            "predict model.rmt new.csv --out out.csv",
        ]:
            subprocess.run([sys.executable, "-m", "rmtlearn", *line.split()], check=True)
        Path("old.csv").unlink()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    FOLDER.mkdir(exist_ok=True)
    for name, case in zoo.cases().items():
        write(name, case)
    for name, options in COMMANDS.items():
        write_from_command(name, options)

"""What the command line costs before it does any work."""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import rmtlearn
from benchmarks.harness import Table

PEER = """
import pandas
from sklearn.cluster import KMeans
KMeans(2).fit(pandas.read_csv("table.csv").drop(columns="kind"))
"""
RUNS = {
    "`rmtlearn --help`": ["-m", "rmtlearn", "--help"],
    "`rmtlearn cluster --help`": ["-m", "rmtlearn", "cluster", "--help"],
    "`rmtlearn covariance`": ["-m", "rmtlearn", "covariance", "table.csv"],
    "`rmtlearn cluster`": ["-m", "rmtlearn", "cluster", "table.csv", "--ignore", "kind"],
    "… comparing the clusters with a column": ["-m", "rmtlearn", "cluster", "table.csv"],
    "`rmtlearn classify`": ["-m", "rmtlearn", "classify", "table.csv", "--target", "kind"],
    "`import sklearn, pandas`": ["-c", "import sklearn, pandas"],
    "a script with `read_csv` and `KMeans`": ["-c", PEER],
}


def cpu_seconds(arguments, folder):
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": str(folder)}
    before = os.times()
    command = [sys.executable, *arguments]
    subprocess.run(command, cwd=folder, env=os.environ | threads, capture_output=True, check=True)
    after = os.times()
    return (
        after.children_user - before.children_user + after.children_system - before.children_system
    )


def startup(data):
    kinds = np.arange(100) % 2
    X = np.random.default_rng(0).standard_normal((100, 50)) + kinds[:, None]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # A compiled copy, as pip would install it.
        compileall.compile_dir(shutil.copytree(rmtlearn.__path__[0], folder / "rmtlearn"), quiet=1)
        frame = pd.DataFrame(X).add_prefix("x").assign(kind=np.array(["a", "b"])[kinds])
        frame.to_csv(folder / "table.csv", index=False)
        rounds = [[cpu_seconds(arguments, folder) for arguments in RUNS.values()] for _ in range(9)]
    seconds = np.median(rounds, axis=0)
    return Table(
        "A small run of the command line",
        "A whole process, on a Gaussian table of 100 × 50. CPU time, median of nine runs in turn. "
        "The targets are 0.3 s for `--help` and 1.2 s for a run.",
        [
            {"run": run, "seconds": time, "time / the script": time / seconds[-1]}
            for run, time in zip(RUNS, seconds, strict=True)
        ],
    )


TABLES = [startup]

"""What the example scripts share: their three options, their data, and saving the figure."""

import argparse
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.datasets import load_digits
from sklearn.metrics.cluster import contingency_matrix

plt.rcParams.update(
    {
        "axes.spines.top": False,
        "axes.spines.right": False,
        "figure.constrained_layout.use": True,
        "legend.frameon": False,
    }
)


def accuracy(classes, clusters):
    """The share of rows in the right cluster, once clusters are matched to classes."""
    table = contingency_matrix(classes, clusters)
    return table[linear_sum_assignment(-table)].sum() / table.sum()


class Example:
    """One run of a script."""

    def __init__(self):
        parser = argparse.ArgumentParser()
        parser.add_argument("--data", type=Path, help="a folder of real data sets")
        parser.add_argument("--out", type=Path, help="save the figure in this folder")
        parser.add_argument("--quick", action="store_true", help="run at a small size")
        self.options = parser.parse_args()
        self.rng = np.random.default_rng(0)
        self.credits = []

    def size(self, full, quick):
        return quick if self.options.quick else full

    def path(self, name, *, credit, stand_in):
        """A file of the data folder, or None. The figure will name it, or its stand-in."""
        path = self.options.data / name if self.options.data else None
        found = path is not None and path.exists()
        self.credits.append(f"Data: {credit}." if found else f"Stand-in for {name}: {stand_in}.")
        return path if found else None

    def mnist(self):
        """X and y of mnist.npz (28 × 28 digits, 0 to 255), or scikit-learn's 8 × 8 digits."""
        path = self.path(
            "mnist.npz",
            credit="MNIST (LeCun, Bottou, Bengio and Haffner 1998)",
            stand_in="scikit-learn's 8 × 8 digits",
        )
        if path is None:
            return load_digits(return_X_y=True)
        arrays = np.load(path)
        return arrays["X"].astype(float), arrays["y"]

    def finish(self, figure):
        """Write the data's credits under the figure, then save or show it."""
        if self.credits:
            figure.supxlabel(" ".join(dict.fromkeys(self.credits)), size="small", color="0.35")
        if self.options.out is None:
            plt.show()
            return
        self.options.out.mkdir(parents=True, exist_ok=True)
        name = f"{Path(sys.argv[0]).stem}.png"
        figure.savefig(self.options.out / name, dpi=self.size(110, quick=30))

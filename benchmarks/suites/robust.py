"""RobustCovariance beside Ledoit–Wolf, OAS, the minimum covariance determinant and pyRiemann."""

from functools import partial

import numpy as np
from scipy.linalg import toeplitz
from sklearn.covariance import OAS, LedoitWolf, MinCovDet

from benchmarks.harness import Table, compare
from benchmarks.suites.covariance import annual_risk, backtest, solve_with, stock_returns
from rmtlearn.covariance import NonlinearShrinkage, RobustCovariance
from rmtlearn.datasets import make_contaminated, make_elliptical


class PyriemannTyler:
    """Tyler's estimator from pyRiemann, about the median."""

    def __init__(self, **options):
        from pyriemann.utils.covariance import covariance_mest

        self.estimate = partial(covariance_mest, m_estimator="tyl", assume_centered=True, **options)

    def fit(self, X):
        self.covariance_ = self.estimate((X - np.median(X, axis=0)).T)
        return self


def linear_peers():
    return {"LedoitWolf": LedoitWolf(store_precision=False), "OAS": OAS(store_precision=False)}


def shape_error(estimate, truth):
    return relative_error(estimate * np.trace(truth) / np.trace(estimate), truth)


def relative_error(estimate, truth):
    return np.sum((estimate - truth) ** 2) / np.sum(truth**2)


def simulation(data):
    table = Table(
        "Heavy tails and outliers, against a known covariance",
        "‖Ĉ − C‖²/‖C‖² at equal traces, over three draws, for 200 columns with correlations "
        "0.7^|i−j|. The outliers are 5% of the rows, with variance 25. Time is that of "
        "RobustCovariance over pyRiemann's Tyler estimator.",
    )
    truth = toeplitz(0.7 ** np.arange(200))
    student = partial(make_elliptical, tail_dof=3)
    cases = [
        ("Student, 3 degrees", student, 100),
        ("Student, 3 degrees", student, 400),
        ("Gaussian", make_elliptical, 400),
        ("outliers", partial(make_contaminated, outlier_covariance=np.full(200, 25)), 400),
    ]
    for name, make, n_samples in cases:
        models = {"RobustCovariance": RobustCovariance()}
        models |= {"regularized Tyler": RobustCovariance("regularized_tyler"), **linear_peers()}
        if n_samples > 200:
            models |= {"pyRiemann": PyriemannTyler(), "MinCovDet": MinCovDet(random_state=0)}
        draws = []
        for seed in range(3):
            X = make(n_samples, truth, random_state=seed)[0]
            runs = compare({key: partial(model.fit, X) for key, model in models.items()})
            ours = runs["RobustCovariance"]
            draw = {"predicted": ours.result.predicted_relative_error_}
            draw |= {key: shape_error(run.result.covariance_, truth) for key, run in runs.items()}
            if "pyRiemann" in runs:
                draw["time"] = ours.seconds / runs["pyRiemann"].seconds
            draws.append(draw)
        means = {key: np.mean([draw[key] for draw in draws]) for key in draws[0]}
        table.rows.append({"rows": f"{n_samples}, {name}", **means})
    return table


def minimum_variance(data):
    table = Table(
        "Minimum-variance portfolios over the same 14 quarters",
        "Annual standard deviation in percent of the portfolio of least variance, refitted every "
        "63 days from day 500. Quarters won and time are those of RobustCovariance against "
        "Ledoit–Wolf.",
    )
    returns, starts = stock_returns(data)[1], range(500, 1320, 63)
    for n_stocks, n_days in [(471, 126), (471, 252), (471, 500), (100, 252)]:
        chosen = returns[:, :n_stocks]
        models = {
            "RobustCovariance": RobustCovariance(),
            "NonlinearShrinkage": NonlinearShrinkage(),
        }
        models |= linear_peers() | ({"pyRiemann": PyriemannTyler()} if n_days > n_stocks else {})
        runs = compare(
            {
                key: partial(backtest, partial(solve_with, model), chosen, n_days, starts)
                for key, model in models.items()
            }
        )
        ours, theirs = runs["RobustCovariance"], runs["LedoitWolf"]
        table.rows.append(
            {
                "stocks, days": f"{chosen.shape[1]}, {n_days}",
                "quarters won": np.sum(ours.result.std(axis=1) < theirs.result.std(axis=1)),
                "time": ours.seconds / theirs.seconds,
                **{key: annual_risk(run.result) for key, run in runs.items()},
            }
        )
    return table


def images(data):
    table = Table(
        "Images, which are not elliptical",
        "‖Ĉ − C‖²/‖C‖² from 400 images of one class, where C is the sample covariance of its other "
        "images; the mean over classes 0, 3 and 7.",
    )
    models = {
        "RobustCovariance": RobustCovariance(),
        "with reweight=True": RobustCovariance(reweight=True),
        "NonlinearShrinkage": NonlinearShrinkage(),
        "with standardize=False": NonlinearShrinkage(standardize=False),
        **linear_peers(),
    }
    for name in ("mnist", "fashion_mnist"):
        if arrays := data.arrays(name):
            splits = [
                np.split(arrays["X"][arrays["y"] == k].astype(float), [400]) for k in (0, 3, 7)
            ]
            pairs = [(train, np.cov(test.T)) for train, test in splits]
            errors = {
                key: np.mean([relative_error(model.fit(X).covariance_, C) for X, C in pairs])
                for key, model in models.items()
            }
            table.rows.append({"data": name, **errors})
    return table


def tyler_solver(data):
    table = Table(
        "Solving for Tyler's estimator",
        "Student rows about their median, both solvers at a tolerance of 1e-8. The difference is "
        "the largest between the two matrices at trace p. Time is ours over pyRiemann's.",
    )
    for n_samples, n_features in [(500, 100), (400, 200), (105, 100)]:
        truth = toeplitz(0.7 ** np.arange(n_features))
        X = make_elliptical(n_samples, truth, tail_dof=3, random_state=0)[0]
        X -= np.median(X, axis=0)
        models = {
            "ours": RobustCovariance("tyler", assume_centered=True, tol=1e-8),
            "theirs": PyriemannTyler(tol=1e-8, n_iter_max=10_000),
        }
        ours, theirs = compare({key: partial(m.fit, X) for key, m in models.items()}, 3).values()
        shapes = [
            run.result.covariance_ / np.trace(run.result.covariance_) for run in (ours, theirs)
        ]
        table.rows.append(
            {
                "rows × columns": f"{n_samples} × {n_features}",
                "steps": ours.result.n_iter_,
                "difference": n_features * np.abs(shapes[0] - shapes[1]).max(),
                "time": ours.seconds / theirs.seconds,
            }
        )
    return table


TABLES = [simulation, minimum_variance, images, tyler_solver]

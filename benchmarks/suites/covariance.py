"""NonlinearShrinkage beside Ledoit–Wolf, OAS and skfolio."""

from functools import partial

import numpy as np
from sklearn.covariance import OAS, LedoitWolf
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import train_test_split

from benchmarks.harness import Table, compare, geometric_mean, measure
from rmtlearn.covariance import NonlinearShrinkage, OutlierDetector, RobustCovariance
from rmtlearn.datasets import make_elliptical

HOLDING_DAYS = 63
LIKELIHOOD_TASKS = [
    ("mnist", 300),
    ("mnist", 2000),
    ("fashion_mnist", 784),
    ("isolet", 617),
    ("returns", 250),
    ("alon_colon", 45),
]
MORE_TASKS = [
    ("banking77_minilm", 384),
    ("wide/orl", 200),
    ("wide/coil20", 500),
    ("wide/ham", 100),
    ("wide/fish", 200),
    ("wide/ecgfivedays", 137),
    ("wide/sorlie", 60),
    ("wide/lung_small", 50),
]


def stock_returns(data):
    """A name and daily returns: the real ones, or heavy-tailed ones with a market factor."""
    if arrays := data.arrays("returns"):
        return "471 stocks", arrays["X"].astype(float)
    rng = np.random.default_rng(0)
    loadings = rng.uniform(0.5, 1.5, 120)
    covariance = np.outer(loadings, loadings) + np.diag(rng.uniform(0.5, 4, 120))
    return "120 simulated", make_elliptical(1439, covariance / 1e4, tail_dof=6, random_state=rng)[0]


def solve_with(model, past):
    """Ĉ⁻¹·1, by the quickest way that the model has."""
    ones = np.ones(past.shape[1])
    model.fit(past)
    return (
        model.solve(ones) if hasattr(model, "solve") else np.linalg.solve(model.covariance_, ones)
    )


def backtest(solve, returns, n_days, starts):
    """The daily returns of the minimum-variance portfolio, a row for each holding period."""
    mixes = (solve(returns[start - n_days : start]) for start in starts)
    periods = (returns[start : start + HOLDING_DAYS] for start in starts)
    return np.array([period @ mix / mix.sum() for mix, period in zip(mixes, periods, strict=True)])


def annual_risk(daily):
    return f"{100 * np.sqrt(252) * daily.std():.2f}"


def minimum_variance(data):
    from skfolio.moments import DenoiseCovariance

    table = Table(
        "Minimum-variance portfolios",
        "Fit on a window of days, hold the portfolio of least variance for 63 days, and roll on. "
        "Cells are the annual standard deviation in percent; lower is better. Time is that of "
        "NonlinearShrinkage over Ledoit–Wolf's, for a fit and one solve.",
    )
    name, returns = stock_returns(data)
    models = {
        "NonlinearShrinkage": NonlinearShrinkage(),
        "RobustCovariance": RobustCovariance(),
        "LedoitWolf": LedoitWolf(store_precision=False),
        "OAS": OAS(store_precision=False),
        "skfolio Denoise": DenoiseCovariance(),
    }
    for n_days in (126, 252, 472, 756):
        starts = range(n_days, len(returns) - HOLDING_DAYS + 1, HOLDING_DAYS)
        runs = compare(
            {
                key: partial(backtest, partial(solve_with, model), returns, n_days, starts)
                for key, model in models.items()
            }
        )
        risks = {key: annual_risk(run.result) for key, run in runs.items()}
        time = runs["NonlinearShrinkage"].seconds / runs["LedoitWolf"].seconds
        table.rows.append({"data": name, "days": n_days, **risks, "time": time})
    return table


def likelihood_row(name, X, n_samples, repeats):
    train, test = np.split(np.random.default_rng(0).permutation(X)[: n_samples + 1000], [n_samples])
    runs = compare(
        {
            "ours": lambda: NonlinearShrinkage().fit(train),
            "LedoitWolf": lambda: LedoitWolf().fit(train),
        },
        repeats,
    )
    ours, theirs, n_features = runs["ours"], runs["LedoitWolf"], X.shape[1]
    matrices = measure(lambda: (ours.result.covariance_, ours.result.precision_))
    scores = {
        "NonlinearShrinkage": ours.result.score(test),
        "predicted": ours.result.predicted_score_,
        "LedoitWolf": theirs.result.score(test),
        "OAS": OAS().fit(train).score(test),
    }
    return {
        "data": name,
        "rows × columns": f"{n_samples} × {n_features}",
        **{key: f"{-score / n_features:.3f}" for key, score in scores.items()},
        "time": ours.seconds / theirs.seconds,
        "with matrices": (ours.seconds + matrices.seconds) / theirs.seconds,
        "MB": ours.megabytes,
        "LedoitWolf MB": theirs.megabytes,
    }


def likelihood_table(title, tasks, repeats):
    table = Table(
        title,
        "Minus the log-likelihood per column of up to 1,000 new rows; lower is better. Time is "
        "that of `fit` over `LedoitWolf().fit`. That also forms the covariance and its inverse, "
        'which here are formed on first use: "with matrices" includes them.',
        [likelihood_row(*task, repeats) for task in tasks],
    )
    if table.rows:
        keys = ("time", "with matrices")
        means = {key: geometric_mean(row[key] for row in table.rows) for key in keys}
        table.rows.append({"data": "geometric mean", **means})
    return table


def present(data, tasks):
    found = ((name, data.arrays(name), n_samples) for name, n_samples in tasks)
    return [(name.split("/")[-1], sets["X"].astype(float), n) for name, sets, n in found if sets]


def likelihood(data):
    tasks = present(data, LIKELIHOOD_TASKS) or [(name, X, 200) for name, X, _ in data.labeled()]
    return likelihood_table("Likelihood of new rows", tasks, repeats=3)


def likelihood_more(data):
    return likelihood_table("Likelihood on other kinds of data", present(data, MORE_TASKS), 1)


def frobenius(data):
    table = Table(
        "Squared error against a known covariance",
        "‖Ĉ − C‖²/p over 20 draws of Gaussian rows, for 100 columns with variances 1, 3 and 10 "
        '(20, 40 and 40 times) and `standardize=False`. "Best" has the sample\'s eigenvectors and '
        "the true variance along each.",
    )
    truth, rng = np.repeat([1, 3, 10.0], [20, 40, 40]), np.random.default_rng(0)
    for n_samples in (50, 101, 300):
        errors = []
        for _ in range(20):
            X = make_elliptical(n_samples, truth, random_state=rng)[0]
            axes = np.linalg.svd(X - X.mean(axis=0))[2]
            best = axes**2 @ truth
            best[n_samples - 1 :] = best[n_samples - 1 :].mean() if n_samples <= 100 else 0
            models = [NonlinearShrinkage(standardize=False), LedoitWolf(), OAS()]
            estimates = [model.fit(X).covariance_ for model in models] + [axes.T * best @ axes]
            errors.append([np.sum((matrix - np.diag(truth)) ** 2) / 100 for matrix in estimates])
        names = ["NonlinearShrinkage", "LedoitWolf", "OAS", "best"]
        cells = {
            name: f"{error:.2f}" for name, error in zip(names, np.mean(errors, 0), strict=True)
        }
        standard_error = np.std(errors, axis=0)[0] / np.sqrt(len(errors))
        table.rows.append({"rows": n_samples, **cells, "standard error": f"{standard_error:.2f}"})
    return table


def lda(data):
    table = Table(
        "Inside linear discriminant analysis",
        'Accuracy in percent of `LinearDiscriminantAnalysis(solver="lsqr")` with each covariance, '
        'against `shrinkage="auto"`, over three stratified splits. Time is over the latter\'s.',
    )
    sizes = {"fashion_mnist": 784, "isolet": 617}
    settings = {
        "NonlinearShrinkage": {"covariance_estimator": NonlinearShrinkage()},
        "RobustCovariance": {"covariance_estimator": RobustCovariance()},
        "LedoitWolf": {"shrinkage": "auto"},
    }

    def accuracy(splits, options):
        model = LinearDiscriminantAnalysis("lsqr", **options)
        return 100 * np.mean([model.fit(X, y).score(new, known) for X, new, y, known in splits])

    for name, X, y in data.labeled("mnist", "fashion_mnist", "isolet"):
        n_samples = sizes.get(name, 300)
        shape = {"train_size": n_samples, "test_size": min(1000, len(X) - n_samples)}
        splits = [train_test_split(X, y, **shape, stratify=y, random_state=s) for s in range(3)]
        runs = compare({key: partial(accuracy, splits, value) for key, value in settings.items()})
        time = runs["NonlinearShrinkage"].seconds / runs["LedoitWolf"].seconds
        scores = {key: run.result for key, run in runs.items()}
        table.rows.append({"data": name, "rows": n_samples, **scores, "time": time})
    return table


def growth(data):
    table = Table(
        "Growth of the covariance estimators and the outlier detector",
        "CPU seconds and peak megabytes of one fit to heavy-tailed rows, beyond the data.",
    )
    for shape in [(500, 400), (5000, 400), (500, 4000), (100, 50_000)]:
        X = make_elliptical(shape[0], np.ones(shape[1]), tail_dof=5, random_state=0)[0]
        row = {"rows × columns": f"{shape[0]:,} × {shape[1]:,}"}
        for model in (NonlinearShrinkage, RobustCovariance, OutlierDetector):
            run = measure(partial(model().fit, X))
            row[model.__name__] = f"{run.seconds:.2f} s, {run.megabytes:.0f} MB"
        table.rows.append(row)
    return table


TABLES = [minimum_variance, likelihood, likelihood_more, frobenius, lda, growth]

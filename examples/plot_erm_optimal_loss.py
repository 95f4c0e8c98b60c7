"""Without a ridge, the square loss is best and logistic regression is overconfident

On two Gaussian classes the logistic model is the true one, so maximum likelihood should win and be
unbiased. With many features it is neither (Liao 2019 poses the question). Its coefficients grow
without bound as the training set nears separability.
"""

import matplotlib.pyplot as plt
import numpy as np
from _common import Example
from _convex_fits import LOSSES, minimize
from scipy import special

from rmtlearn.datasets import make_gaussian_mixture
from rmtlearn.theory import erm

example = Example()
n, runs = example.size((600, 40), quick=(200, 1))
sizes = n // np.array(example.size([40, 20, 12, 8, 6], quick=[20, 10]))
ratios = sizes / n

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 4))
for place, name in enumerate(["square", "logistic", "exponential", "hinge"]):
    laws, errors, inflations = [], [], []
    for p in sizes:
        mean = np.full(p, p**-0.5)
        laws.append(erm.classifier_law(n, mean, loss=name))
        # The same rows for every loss, so that their differences are not lost in the noise.
        samples = [make_gaussian_mixture([n], [mean], random_state=s)[0] for s in range(runs)]
        coefs = np.array([minimize(LOSSES[name], rows) for rows in samples])
        errors.append(special.ndtr(-coefs @ mean / np.linalg.norm(coefs, axis=1)).mean())
        inflations.append(np.mean(coefs @ mean) / 2)
    left.plot(ratios, [law.test_error for law in laws], f"C{place}", label=name)
    left.plot(ratios, errors, f"C{place}o", markersize=4)
    if name == "logistic":
        right.plot(ratios, [law.inflation for law in laws], "C1", label="theory")
        right.plot(ratios, inflations, "C1o", markersize=4, label="simulation")
limit = [erm.mean_difference_error(ratio, snr=1) for ratio in ratios]
left.plot(ratios, limit, "k:", label="any loss, with a huge ridge")
right.axhline(1, color="0.5", linestyle="--", label="unbiased")
right.axvline(erm.separability_threshold(snr=1), color="k", linestyle=":", label="separability")
left.set(xlabel="features / samples", ylabel="test error")
right.set(xlabel="features / samples", ylabel="logistic coefficients / true ones")
left.legend()
right.legend(loc="upper left")
example.finish(figure)

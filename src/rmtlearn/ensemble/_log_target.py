"""A member fitted to the log of a skewed target, for effects that multiply."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from rmtlearn._core.data.fit_data import FitData
from rmtlearn._core.prepare.maps import Chain
from rmtlearn._core.typing import Array
from rmtlearn.ensemble._member import Member, Probe
from rmtlearn.ensemble._stage import Fit, Stage

_MIN_SKEWNESS = 0.7
# A target that is not positive is measured from below its least value, by this share of its mean.
_MARGIN = 0.1
# In logs, how far a prediction may pass the largest target.
_HEADROOM = 1


@dataclass(frozen=True)
class Exponential:
    """origin + scale·exp(x), where x stops at `ceiling`."""

    origin: float
    scale: float
    ceiling: float

    def __call__(self, block: Array) -> Array:
        return self.origin + self.scale * np.exp(np.minimum(block, self.ceiling))


def is_skewed(data: FitData) -> bool:
    """Whether there is one numeric target, with a long right tail."""
    if data.is_classes or data.targets.shape[1] > 1:
        return False
    centered = data.targets - data.targets.mean()
    centered /= np.abs(centered).max() or 1
    return bool(np.mean(centered**3) > _MIN_SKEWNESS * np.mean(centered**2) ** 1.5)


def on_log_target(build: Callable[[Stage], Member], stage: Stage) -> Member:
    """Build a member on the log of the target, and take its predictions back."""
    targets, truth = stage.data.targets, stage.truth
    least = targets.min()
    origin = 0.0 if least > 0 else float(least - _MARGIN * (targets.mean() - least))
    inner = build(stage.with_targets(lambda values: np.log(values - origin)))
    plain = Exponential(0.0, 1.0, float(np.log(targets.max() - origin)) + _HEADROOM)
    # The exponential of a mean log is below the mean; one factor puts that right.
    total = truth.row_weights @ (truth.targets - origin)
    scale = float(total[0] / (truth.row_weights @ plain(inner.scores[0]))[0])
    back = replace(plain, origin=origin, scale=scale)

    def fit(setting: int) -> Fit:
        logs = inner.fit(setting)
        scores = back(logs.scores)
        shift = None if logs.run_shift is None else back(logs.scores + logs.run_shift) - scores
        return Fit(Chain.of(logs.model, back), scores, logs.alpha, shift)

    def probes(setting: int) -> Iterator[Probe]:
        for probe in inner.probes(setting) if inner.probes else ():
            yield replace(probe, model=Chain.of(probe.model, back))

    return replace(
        inner,
        name=f"log-{inner.name}",
        kernels=[replace(kernel, label=f"log-{kernel.label}") for kernel in inner.kernels],
        words=f"{inner.words}, fitted to the log of the target",
        scores=back(inner.scores),
        fit=fit,
        move=lambda to, _: on_log_target(build, to),
        probes=probes,
    )

"""A test of the features in plain words."""

from dataclasses import dataclass

import numpy as np

from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.reporting.summary import Listing, count_of, list_of
from rmtlearn._core.sizes import MAX_LISTED
from rmtlearn._core.typing import Array

# With few real effects, the bulk of a real table's statistics is up to about 1.3 times too wide.
_BROAD_SPREAD = 1.5
# Factors that take more than half of the discoveries, and this many, have changed the answer.
_MANY_LOST = 20


@dataclass(frozen=True)
class Findings:
    """How a test went. `n_plain` features would be found if the factors were left in."""

    rate: float
    n_found: int
    n_plain: int
    n_tested: int
    n_features: int
    n_factors: int
    overlap: float
    spread: float
    prior_dof: float
    classes: tuple[object, ...]
    notes: tuple[str, ...]

    def check(self) -> None:
        """Caution if the factors may have taken real effects with them."""
        plain = f"With the factors left in (n_factors=0), {self.n_plain:,} features are found"
        if self.spread > _BROAD_SPREAD:
            caution(
                "Most features seem to differ, and the test assumes that most do not: the factors "
                "absorb real effects, and only features that differ more than the rest are found. "
                f"{plain}. Use that if a broad difference is expected, as between tissues, and no "
                "batch follows the target."
            )
        elif self._lost_many:
            caution(
                "Many features differ together, along hidden factors. That may be a batch, chance "
                "or a broad effect of the target, which these data cannot tell apart; the factors "
                f"absorb all three. {plain}. Use that if a broad difference is expected, and no "
                "batch follows the target."
            )

    @property
    def verdict(self) -> str:
        one = self.n_found <= 1
        link = f"{'varies' if one else 'vary'} with the target"
        if self.classes:
            between = list_of(self.classes) if len(self.classes) == 2 else "the classes"
            link = f"{'differs' if one else 'differ'} between {between}"
        rate = f"at a false discovery rate of {100 * self.rate:g}%"
        if self.n_plain > self.n_found and self.n_factors:
            rate = f"beyond what hidden factors explain, {rate}"
        own = f"{self.n_found:,} of {count_of(self.n_features, 'feature')} {link}, {rate}."
        if self._lost_many:
            return f"{own} With the factors left in, {self.n_plain:,} do."
        if not self.n_found:
            return f"No evidence that any of the {self.n_features:,} features {link}, {rate}."
        return own

    @property
    def n_either(self) -> int:
        """The more of the features found with the factors and without."""
        return max(self.n_found, self.n_plain)

    @property
    def _lost_many(self) -> bool:
        return self.n_plain > 2 * self.n_found + _MANY_LOST

    @property
    def details(self) -> list[str]:
        details = [self._reading(), self._factors()]
        if self.prior_dof:
            details.append(
                "Each feature's variance was pulled towards the others', which steadies it as "
                f"{count_of(round(self.prior_dof), 'more row')} would."
            )
        if n_untested := self.n_features - self.n_tested:
            details.append(
                f"{count_of(n_untested, 'feature')} could not be tested, being constant or too "
                f"nearly empty, and {'has' if n_untested == 1 else 'have'} a p-value of 1."
            )
        return [*details, *self.notes]

    def _reading(self) -> str:
        effect = "The target is taken as a number, and an effect is the change for one unit of it."
        if len(self.classes) == 2:
            effect = (
                f"An effect is the mean in {self.classes[1]!r} less that in {self.classes[0]!r}."
            )
        elif self.classes:
            effect = (
                f"The {len(self.classes)} classes are {list_of(self.classes, MAX_LISTED)}, in no "
                "order. An effect is the highest mean of a class less the lowest."
            )
        if not self.n_found:
            return f"Effects may still be there, too small for this many rows. {effect}"
        return (
            f"On average up to {100 * self.rate:g}% of such a list is false; a shorter one, by "
            f"q-value, has a smaller share. {effect}"
        )

    def _factors(self) -> str:
        if not self.n_factors:
            return "No hidden factor was taken out."
        return (
            f"Took out {count_of(self.n_factors, 'hidden factor')}, such as batches, which "
            f"{'explains' if self.n_factors == 1 else 'explain'} {self.overlap:.0%} of the target. "
            f"Left in, they give {count_of(self.n_plain, 'feature')}, but can hide real effects "
            "and make false ones come in bursts."
        )


def top_features(
    found: Array, names: Array, effects: Array, p_values: Array, q_values: Array
) -> Listing:
    """The surest of the features that were `found`."""
    rows = [
        {"feature": names[j], "effect": effects[j], "p_value": p_values[j], "q_value": q_values[j]}
        for j in found[np.lexsort((-np.abs(effects[found]), p_values[found]))[:MAX_LISTED]]
    ]
    return Listing("top_features", "Top features", rows)

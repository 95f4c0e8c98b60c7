"""A decomposition in plain words."""

from typing import Any

import numpy as np

from rmtlearn._core.reporting.summary import Listing, count_of, format_p_value
from rmtlearn._core.typing import Array

_LISTED_COMPONENTS, _LISTED_COLUMNS = 15, 3
# A component with less of the truth than of noise in it.
_UNRELIABLE = 0.5
_NOISE_MODELS = {
    "white": "What is left behaves like noise of one size in every cell.",
    "heteroscedastic": "What is left behaves like noise whose size differs between columns or "
    "rows, so each was scaled by its own noise before the test.",
    "correlated": "What is left is not pure noise, as is usual in real data.",
    "none": "Nothing is left after the components.",
}


def describe_signal(
    found: int, p_value: float, shares: Array, *, asked: bool, scaled: bool = True
) -> str:
    """Say how many components stand above the noise. `shares` has one entry for each one kept."""
    test = format_p_value(p_value)
    fixed = f" The first {len(shares)} were kept, as asked." * asked
    if not found:
        return f"No component stands above the noise ({test}).{fixed}"
    share = f"{min(shares.sum(), 1):.0%} of the variance{', once the noise is evened out' * scaled}"
    stand, hold = ("stands", "It holds") if found == 1 else ("stand", "They hold")
    rest = fixed or f" {hold} {share}."
    return f"{count_of(found, 'component')} {stand} above the noise ({test}).{rest}"


def describe_reliability(reliability: Array) -> str:
    """Say how far to trust the components."""
    if not len(reliability):
        return (
            "Ordinary PCA would still return components, but another sample would give other "
            "ones. A weak signal may show with more rows."
        )
    weak = reliability.min() < _UNRELIABLE
    return (
        "Reliability is the share of a component that lies along the true ones: 1 is exact, and 0 "
        f"is noise. The lowest here is {reliability.min():.2f}"
        + (f"; under {_UNRELIABLE}, a component's loadings are mostly noise" if weak else "")
        + ". It is too hopeful if rows depend on each other or drift over time."
    )


def describe_noise(model: str, fading: int, n_constant: int, derived: Array) -> str:
    """Say what is left after the components. `fading` counts them with the weaker ones, or is 0."""
    text = _NOISE_MODELS[model]
    if fading:
        text += (
            f" Weaker structure fades into the noise over about {fading:,} components, so keep "
            "more than were counted if the aim is to predict."
        )
    if n_constant:
        text += f" The fit set aside {count_of(n_constant, 'constant column')}."
    if len(derived):
        names = ", ".join(map(str, derived[:_LISTED_COLUMNS]))
        text += (
            f" The fit set aside {count_of(len(derived), 'column')} that the others determine "
            f"({names}{', …' * (len(derived) > _LISTED_COLUMNS)}); denoising rebuilds such columns."
        )
    return text


def describe_denoising(model: str, variance: float, share: float, error: float) -> list[str]:
    """Say what `denoise` removes, in one paragraph; in none, if there is no noise."""
    if model == "none":
        return []
    if not variance:
        return ["The spectrum shows no floor of noise, so denoising shrinks no component."]
    outcome = (
        f"It should leave a squared error of {error:.3g}."
        if model == "white"
        else "Noise here means whatever the other columns cannot predict, even if it is real."
    )
    return [
        f"Denoising takes the noise to have variance {variance:.3g} in an average cell, or "
        f"{min(share, 1):.0%} of the total. {outcome}"
    ]


def list_components(components: Array, names: Array, **figures: Any) -> Listing:
    """Tabulate the leading components: their `figures`, and the columns that weigh most in each."""
    rows = [
        {
            "component": index + 1,
            **{name: values[index] for name, values in figures.items()},
            "heaviest_columns": names[np.argsort(-np.abs(loadings))[:_LISTED_COLUMNS]],
        }
        for index, loadings in enumerate(components[:_LISTED_COMPONENTS])
    ]
    title = "Components" if len(rows) == len(components) else f"The first {len(rows)} components"
    return Listing("components", title, rows)

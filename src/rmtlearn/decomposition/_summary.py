"""A fitted `SpikedPCA` in plain words."""

from typing import TYPE_CHECKING

import numpy as np

from rmtlearn._core.data.validation import feature_names
from rmtlearn._core.reporting.summary import Listing, Summary, count_of, format_p_value

if TYPE_CHECKING:
    from rmtlearn.decomposition._spiked_pca import SpikedPCA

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


def summarize(pca: "SpikedPCA") -> Summary:
    """Build the summary."""
    shared = ["n_components", "n_components_max", "p_value", "noise_model", "noise_variance"]
    shared += ["noise_edge", "explained_variance", "reliability", "predicted_denoising_error"]
    facts = {"n_samples": len(pca.row_scale_), "n_features": pca.n_features_in_}
    facts |= {name: getattr(pca, f"{name}_") for name in shared}
    details = [text for text in (_reliability(pca), describe_noise(pca), _denoising(pca)) if text]
    return Summary(describe_signal(pca), details, pca._cautions, facts, [list_components(pca)])


def describe_signal(pca: "SpikedPCA") -> str:
    """Say how many components stand above the noise."""
    found, p_value = pca._n_significant, format_p_value(pca.p_value_)
    fixed = f" The first {pca.n_components_} were kept, as asked." * (pca.n_components != "auto")
    if not found:
        return f"No component stands above the noise ({p_value}).{fixed}"
    share = f"{min(pca.explained_variance_ratio_.sum(), 1):.0%} of the variance"
    scaled = ", once the noise is evened out" * bool((pca.scale_ != 1).any())
    stand, hold = ("stands", "It holds") if found == 1 else ("stand", "They hold")
    rest = fixed or f" {hold} {share}{scaled}."
    return f"{count_of(found, 'component')} {stand} above the noise ({p_value}).{rest}"


def describe_noise(pca: "SpikedPCA") -> str:
    """Say what is left after the components."""
    text = _NOISE_MODELS[pca.noise_model_]
    if pca.n_components_max_ > pca._n_significant:
        text += (
            f" Weaker structure fades into the noise over about {pca.n_components_max_:,} "
            "components, so keep more than were counted if the aim is to predict."
        )
    if constant := pca.n_features_in_ - pca._n_varying:
        text += f" The fit set aside {count_of(constant, 'constant column')}."
    return text


def list_components(pca: "SpikedPCA") -> Listing:
    """Tabulate the leading components, with the columns that weigh most in each."""
    names = feature_names(pca)
    rows = [
        {
            "component": index + 1,
            "eigenvalue": pca.eigenvalues_[index],
            "corrected": pca.explained_variance_[index],
            "reliability": pca.reliability_[index],
            "heaviest_columns": names[np.argsort(-np.abs(loadings))[:_LISTED_COLUMNS]],
        }
        for index, loadings in enumerate(pca.components_[:_LISTED_COMPONENTS])
    ]
    title = "Components" if len(rows) == pca.n_components_ else f"The first {len(rows)} components"
    return Listing("components", title, rows)


def _reliability(pca: "SpikedPCA") -> str:
    if not pca.n_components_:
        return (
            "Ordinary PCA would still return components, but another sample would give other "
            "ones. A weak signal may show with more rows."
        )
    weak = pca.reliability_.min() < _UNRELIABLE
    return (
        "Reliability is the share of a component that lies along the true ones: 1 is exact, and 0 "
        f"is noise. The lowest here is {pca.reliability_.min():.2f}"
        + (f"; under {_UNRELIABLE}, a component's loadings are mostly noise" if weak else "")
        + ". It is too hopeful if rows depend on each other or drift over time."
    )


def _denoising(pca: "SpikedPCA") -> str:
    if pca.noise_model_ == "none":
        return ""
    if not pca.noise_variance_:
        return "The spectrum shows no floor of noise, so denoising shrinks no component."
    share = min(pca.noise_variance_ * pca._n_varying / pca._total_variance, 1)
    text = (
        f"Denoising takes the noise to have variance {pca.noise_variance_:.3g} in an average cell, "
        f"or {share:.0%} of the total."
    )
    if pca.noise_model_ == "white":
        return f"{text} It should leave a squared error of {pca.predicted_denoising_error_:.3g}."
    return f"{text} Noise here means whatever the other columns cannot predict, even if it is real."

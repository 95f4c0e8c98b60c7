"""What the tests say for communities, and the cautions where they say too little."""

from dataclasses import dataclass

import numpy as np

from rmtlearn._core.reporting.messages import caution
from rmtlearn._core.typing import Array
from rmtlearn.graph._pieces import Pieces
from rmtlearn.graph._spectrum import Spectrum

# Most real graphs have a few weak eigenvalues that triangles could explain, but not this many.
_MANY_DOUBTFUL = 4


@dataclass(frozen=True)
class Evidence:
    """The eigenvalues beyond the noise, and the `n_missed` separate pieces that none marks."""

    snr: Array
    triangle_edge: float
    n_pieces: int
    n_missed: int
    p_value: float

    @classmethod
    def of(cls, spectrum: Spectrum, pieces: Pieces, most: int) -> "Evidence":
        snr = spectrum.outliers
        # Past the limit the search stops, so a piece may have an eigenvalue that was not found.
        n_missed = pieces.count_missed(spectrum.vectors[:, : len(snr) + 1]) * (len(snr) < most)
        p_value = float(min(spectrum.p_value, pieces.p_value))
        return cls(snr, spectrum.triangle_edge, pieces.count, n_missed, p_value)

    @property
    def n_detectable(self) -> int:
        return 1 + len(self.snr) + self.n_missed

    def count_doubtful(self, n_groups: int) -> int:
        """How many of the eigenvalues behind `n_groups` groups triangles explain, if it matters."""
        used = self.snr[: n_groups - 1]
        count = int(np.sum((used > 0) & (used < self.triangle_edge)))
        matters = count == len(used) or count >= max(_MANY_DOUBTFUL, len(used) / 2)
        return count if matters else 0

    def count_firm(self, n_groups: int) -> int:
        """How many of `n_groups` groups neither chance nor triangles explain; 1 means none."""
        n_doubtful = self.count_doubtful(n_groups)
        # Where links come in cliques, chance cuts off pieces too.
        return 1 + len(self.snr[: n_groups - 1]) + (-n_doubtful if n_doubtful else self.n_missed)

    def check(self, found: int, given: int | None, most: int) -> None:
        """Caution against a number of communities that the evidence does not bear out."""
        if given and given > self.n_detectable:
            shown = f"only {self.n_detectable}" if self.n_detectable > 1 else "none"
            caution(
                f"{given} communities were asked for, and {shown} stand out from chance. Treat "
                "the split as a convenience, or let the number be found."
            )
        if given and found < given:
            caution(
                f"{given} communities were asked for, and only {found} kept any nodes. The graph "
                "does not support more; ask for fewer."
            )
        if not given and self.n_detectable > most:
            caution(
                "The graph has more structure than max_communities groups can hold, so these are "
                "one way to cut it among several. Raise that limit, or give the number you want."
            )
        if self.count_doubtful(found):
            n_firm = self.count_firm(found)
            outcome = "all" if n_firm == 1 else f"all but {n_firm} of"
            caution(
                "The test does not hold here: the graph has more triangles than the random graphs "
                f"that it is compared with, and they alone could make {outcome} these communities. "
                "If the links come from shared papers, events or the like, fit the two-mode graph "
                "of who shares what."
            )

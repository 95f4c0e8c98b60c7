"""Communities in graphs: how many, which, and whether there are any."""

from rmtlearn.graph._classic import normalized_modularity
from rmtlearn.graph._communities import CommunityDetection
from rmtlearn.graph._overlap import overlap_score

__all__ = ["CommunityDetection", "normalized_modularity", "overlap_score"]

"""Communities in graphs: how many, which, and whether there are any."""

from rmtlearn.graph._classic import normalised_modularity
from rmtlearn.graph._communities import CommunityDetection

__all__ = ["CommunityDetection", "normalised_modularity"]

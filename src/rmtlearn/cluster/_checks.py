"""What both clusterers refuse."""


def check_enough_rows(n_clusters: int, n_rows: int, n_distinct: int) -> None:
    """Refuse data that cannot be split into `n_clusters` groups."""
    if n_clusters > n_rows:
        raise ValueError(f"Cannot make {n_clusters:,} clusters of only {n_rows:,} rows.")
    if n_distinct == 1:
        raise ValueError(f"All {n_rows:,} rows are identical, so there is nothing to cluster.")
    if n_clusters > n_distinct:
        raise ValueError(
            f"Cannot make {n_clusters:,} clusters: only {n_distinct:,} of the rows are distinct."
        )

"""Every estimator beside its peers: quality, CPU time and peak memory."""

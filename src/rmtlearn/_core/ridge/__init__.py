"""Ridge regression along a path, with exact leave-out: primal, dual and streamed."""

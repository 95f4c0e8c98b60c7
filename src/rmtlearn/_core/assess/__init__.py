"""From left-out scores to probabilities, errors, intervals and tests."""

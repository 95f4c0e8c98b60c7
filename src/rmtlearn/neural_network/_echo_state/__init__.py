"""Echo-state networks: regression on sequences, and forecasting."""

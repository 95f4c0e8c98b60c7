"""`RiskForecaster`: a covariance for the coming rows, sized by its own past forecasts."""

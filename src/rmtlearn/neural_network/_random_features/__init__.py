"""One hidden layer of random neurons, with a ridge readout."""

"""One module a topic. Each lists its table-making functions in `TABLES`."""

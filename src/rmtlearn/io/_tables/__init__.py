"""The table reader: a format gives a grid, its columns get roles, and they become a table."""

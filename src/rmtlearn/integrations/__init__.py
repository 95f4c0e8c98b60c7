"""Thin adapters for other libraries, one module each. Importing this package loads none of them."""

__all__: list[str] = []

"""A summary and its figures as one self-contained HTML page."""

from rmtlearn.report._page import Section, render

__all__ = ["Section", "render"]

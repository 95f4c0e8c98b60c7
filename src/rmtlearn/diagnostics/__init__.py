"""What kind of data this is, and which estimator suits it."""

from rmtlearn.diagnostics._inspect import inspect
from rmtlearn.diagnostics._inspection import Inspection

__all__ = ["Inspection", "inspect"]

"""Values to JSON and back. Whatever JSON lacks is an object with a "kind"."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from rmtlearn._core.reporting.summary import Summary
from rmtlearn._core.typing import Array
from rmtlearn.io._models.archive import PLAIN_DTYPES
from rmtlearn.io._models.kinds import ESTIMATORS, class_of, kind_of

_FITTED_NAME = re.compile(r"[a-z]\w*_")
# What an estimator may check new rows against: the key in a file, and the attribute.
_CHECKS = {"column_numbers": "_column_numbers", "envelope": "_envelope"}
_SPARSE = {"csr": sparse.csr_array, "csc": sparse.csc_array}


class Packer:
    """Turns values into JSON, and collects their `arrays`, each once."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}
        self._names: dict[int, str] = {}

    def pack(self, value: Any, where: str) -> Any:
        """`where` names the value in the error for one that a file cannot hold."""
        if isinstance(value, np.ndarray | np.generic) or sparse.issparse(value):
            return self._numeric(value, where)
        if isinstance(value, float) and not math.isfinite(value):
            return {"kind": "float", "value": str(value)}
        if value is None or isinstance(value, int | float | str):
            return value
        if kind := kind_of(type(value)):
            if kind in ESTIMATORS:
                return self.estimator(value, kind)
            parts = {name: getattr(value, name) for name in signature(type(value)).parameters}
            return {"kind": kind, "fields": self._each(parts, where)}
        if type(value) in (list, tuple):
            items = [self.pack(item, where) for item in value]
            return items if isinstance(value, list) else {"kind": "tuple", "items": items}
        if isinstance(value, Mapping):
            return {"kind": "dict", "items": self.pack(list(map(list, value.items())), where)}
        raise ValueError(
            f"{where} cannot be saved: it is a {type(value).__name__}, and a model file holds only "
            "numbers, text and arrays. Give functions by their names, and labels as text."
        )

    def estimator(self, model: Any, kind: str, summary: Summary | None = None) -> dict[str, Any]:
        """Its settings, public attributes, checks, predictor and summary, and nothing else."""
        settings = model.get_params(deep=False)
        if isinstance(settings.get("random_state"), np.random.Generator | np.random.RandomState):
            settings["random_state"] = None
        fitted = {name: x for name, x in vars(model).items() if _FITTED_NAME.fullmatch(name)}
        checks = {key: vars(model)[name] for key, name in _CHECKS.items() if name in vars(model)}
        return {
            "kind": kind,
            "settings": self._each(settings, kind),
            "fitted": self._each(fitted, kind),
            "checks": self._each(checks, kind),
            "predictor": self.pack(model._predictor, f"{kind}._predictor"),
            "summary": self.pack(summary or model.summary(), f"{kind}.summary()"),
        }

    def _each(self, values: Mapping[str, Any], where: str) -> dict[str, Any]:
        return {name: self.pack(value, f"{where}.{name}") for name, value in values.items()}

    def _numeric(self, value: Any, where: str) -> Any:
        if sparse.issparse(value):
            value = value if value.format in _SPARSE else value.tocsr()
            parts = self.pack([value.data, value.indices, value.indptr], where)
            return {"kind": value.format, "shape": list(map(int, value.shape)), "parts": parts}
        if value.dtype.kind not in PLAIN_DTYPES:
            items = [self.pack(item, where) for item in value.flat]
            return {"kind": "objects", "shape": list(value.shape), "items": items}
        if isinstance(value, str):
            return str(value)
        if isinstance(value, np.generic) and value.dtype.kind in "biuf":
            item = self.pack(value.item(), where)
            return {"kind": "number", "dtype": value.dtype.name, "value": item}
        name = self._names.setdefault(id(value), f"{len(self.arrays)}.npy")
        self.arrays[name] = value
        return {"kind": "array", "file": name}


def unpack(node: Any, arrays: Mapping[str, Array]) -> Any:
    """Rebuild a value. Only the classes that have a kind are ever constructed."""
    if isinstance(node, list):
        return [unpack(item, arrays) for item in node]
    if not isinstance(node, dict):
        return node
    kind = node["kind"]
    if kind in _PLAIN:
        return _PLAIN[kind](node, arrays)
    cls = class_of(kind)
    if kind in ESTIMATORS:
        return _estimator(cls, node, arrays)
    return cls(**_unpack_each(node["fields"], arrays))


@dataclass(frozen=True)
class SavedSummary:
    """Stands in for a loaded model's `summary`, whose figures came from the training rows."""

    model: Any
    summary: Summary

    def __call__(self, *args: Any, **kwargs: Any) -> Summary:
        if all(rows is None for rows in (*args, *kwargs.values())):
            return self.summary
        return type(self.model).summary(self.model, *args, **kwargs)


def _estimator(cls: type, node: dict[str, Any], arrays: Mapping[str, Array]) -> BaseEstimator:
    model, summary = cls(**_unpack_each(node["settings"], arrays)), unpack(node["summary"], arrays)
    if not all(map(_FITTED_NAME.fullmatch, node["fitted"])):
        raise ValueError("an attribute has a name that no fit gives")
    vars(model).update(
        _unpack_each(node["fitted"], arrays),
        **{_CHECKS[key]: check for key, check in _unpack_each(node["checks"], arrays).items()},
        _predictor=unpack(node["predictor"], arrays),
        _cautions=tuple(summary.cautions),
        summary=SavedSummary(model, summary),
    )
    return model


def _unpack_each(nodes: dict[str, Any], arrays: Mapping[str, Array]) -> dict[str, Any]:
    return {name: unpack(node, arrays) for name, node in nodes.items()}


def _number(node: dict[str, Any], arrays: Mapping[str, Array]) -> Any:
    if (dtype := np.dtype(str(node["dtype"]))).kind not in "biuf":
        raise ValueError(f"{dtype} is no type of number")
    return dtype.type(unpack(node["value"], arrays))


def _objects(node: dict[str, Any], arrays: Mapping[str, Array]) -> Array:
    return np.fromiter(unpack(node["items"], arrays), object).reshape(node["shape"])


def _sparse(node: dict[str, Any], arrays: Mapping[str, Array]) -> Any:
    matrix = _SPARSE[node["kind"]](tuple(unpack(node["parts"], arrays)), tuple(node["shape"]))
    matrix.check_format()  # SciPy's compiled loops trust the indices
    return matrix


_PLAIN = {
    "float": lambda node, _: float(node["value"]),
    "number": _number,
    "tuple": lambda node, arrays: tuple(unpack(node["items"], arrays)),
    "dict": lambda node, arrays: dict(unpack(node["items"], arrays)),
    "array": lambda node, arrays: arrays[node["file"]],
    "objects": _objects,
    **dict.fromkeys(_SPARSE, _sparse),
}

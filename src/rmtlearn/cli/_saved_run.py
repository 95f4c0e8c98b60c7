"""A saved model, and a new file that is read as the model's own file was."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rmtlearn.cli._table_file import TableFile
from rmtlearn.cli._terminal import note
from rmtlearn.io import Table
from rmtlearn.io._models.file import ModelFile

_FLAGS = {"id_column": "id", "na_values": "na"}


@dataclass(frozen=True)
class SavedRun:
    """`columns` and `settings` are those that `Save.write` kept; a model from Python has none."""

    model: Any
    source: TableFile
    columns: dict[str, Any]
    settings: dict[str, Any]
    notes: tuple[str, ...]

    @classmethod
    def load(cls, path: Path, source: TableFile, *, afresh: bool) -> "SavedRun":
        """Options that were not given are those that the fit was given, unless `afresh`."""
        saved, given = ModelFile.read(path), asdict(source)
        plain = asdict(TableFile(source.file))
        reused = {
            name: value
            for name, value in saved.command.get("reading", {}).items()
            if name in plain and given[name] == plain[name] and not afresh
        }
        if source.labels:
            reused.pop("target", None)
        notes = [f"Loaded {path.name}, a fitted {type(saved.model).__name__}."]
        if reused:
            flags = ", ".join(f"--{_FLAGS.get(name, name).replace('_', '-')}" for name in reused)
            notes.append(f"These are as in the fit, unless you give them or --afresh: {flags}.")
        note("\n".join(notes))
        columns, settings = (saved.command.get(key, {}) for key in ("columns", "settings"))
        settings = {**settings, "returns": False} if afresh else settings
        return cls(saved.model, replace(source, **reused), columns, settings, tuple(notes))

    def read(self, *, lazy: bool = False, **settings: Any) -> Table:
        """Read the file with the model's columns. `lazy` says that the model takes a Dask array."""
        like, width = self.fitted_table(), self.model.n_features_in_
        lazy = lazy and bool(self.source.scheduler or self.columns.get("lazy"))
        if like is None:
            settings.pop("allow_absent", None)
        table = self.source.read(like=like, lazy=lazy, **settings)
        if table.X.shape[1] != width:
            raise ValueError(
                f"{self.source.file.name} has {table.X.shape[1]:,} numeric columns. The model has "
                f"{width:,}, and no names to match them by: leave out the others with --ignore."
            )
        return replace(table, notes=(*self.notes, *table.notes))

    def fitted_table(self) -> Table | None:
        """The fitted file's columns, as one row of means; None if they are known only in number."""
        columns = self.columns or self._columns_of_model()
        if not len(columns.get("names", ())):
            return None
        names, is_text = columns["names"], columns["is_text"]
        X: Any = np.zeros((1, len(names)))
        X[0, ~is_text] = columns["means"]
        if is_text.any():
            X = pd.DataFrame(X, columns=names).astype(dict.fromkeys(names[is_text], object))
        return Table(X, names, np.array(["1"]), n_unnamed_columns=columns["n_unnamed"])

    def _columns_of_model(self) -> dict[str, Any]:
        if (names := getattr(self.model, "feature_names_in_", None)) is None:
            return {}
        if self.source.missing == "mean":
            raise ValueError(
                "--missing mean needs the fitted file's means, which only --save keeps."
            )
        is_text, encode = np.zeros(len(names), bool), getattr(self.model._predictor, "encode", None)
        is_text[[category.column for category in encode.categories] if encode else []] = True
        return {"names": names, "is_text": is_text, "means": 0, "n_unnamed": 0}

"""Save a fitted estimator, and load it without running any code from the file."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from rmtlearn import Summary, __version__
from rmtlearn.io._models.archive import damaged, read_archive, write_archive
from rmtlearn.io._models.kinds import ESTIMATORS, UnknownKindError, kind_of
from rmtlearn.io._models.values import Packer, unpack
from rmtlearn.io._write import check_own_file


@dataclass(frozen=True)
class ModelFile:
    """A model, and what the command that fitted it noted about its file; nothing, from Python."""

    model: Any
    command: dict[str, Any]

    def write(self, path: Path, summary: Summary | None = None) -> None:
        """`summary` replaces the model's own, to call rows and columns as their file does."""
        kind, packer = kind_of(type(self.model)), Packer()
        if kind not in ESTIMATORS:
            raise TypeError(
                f"A {type(self.model).__name__} cannot be saved. A model file holds one of "
                "rmtlearn's own estimators, of those that can be applied to new rows."
            )
        check_is_fitted(self.model, "_predictor")
        check_own_file(path, [])
        model = packer.estimator(self.model, kind, summary)
        command = packer.pack(self.command, "The command's settings")
        write_archive(path, {"model": model, "command": command}, packer.arrays)

    @classmethod
    def read(cls, path: Path) -> "ModelFile":
        document, arrays = read_archive(path)
        try:
            if (kind := document["model"]["kind"]) not in ESTIMATORS:
                raise UnknownKindError(f"model of the kind {kind!r:.60}")
            return cls(unpack(document["model"], arrays), dict(unpack(document["command"], arrays)))
        except UnknownKindError as error:
            raise ValueError(
                f"{path} holds a {error}, which rmtlearn {__version__} does not know. If the file "
                "is from a newer version, upgrade."
            ) from error
        except (
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            OverflowError,
            RecursionError,
        ) as error:
            raise ValueError(damaged(path, f"{type(error).__name__}: {error}")) from error


def save_model(model: BaseEstimator, path: str | PathLike[str]) -> None:
    """Write a fitted estimator to a file of arrays and JSON, which every later release can load.

    The file is written whole or not at all. It holds what the model needs for new rows, its fitted
    attributes and its summary. For kernel, graph and forecasting models that includes training
    rows, so share the file as you would share the data.

    Parameters
    ----------
    model : estimator
        Any fitted rmtlearn estimator that can be applied to new rows.
    path : str or path
        The file to write. The usual extension is .rmt.

    Raises
    ------
    TypeError
        If the model is of another class, such as a `Pipeline` or a subclass.
    ValueError
        If it holds something other than numbers, text and arrays, such as your own function.

    See Also
    --------
    load_model

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from sklearn.datasets import load_iris
    >>> from rmtlearn.io import save_model
    >>> from rmtlearn.svm import LSSVMClassifier
    >>> model = LSSVMClassifier(random_state=0).fit(*load_iris(return_X_y=True))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(model, pathlib.Path(folder, "iris.rmt"))
    """
    ModelFile(model, {}).write(Path(path))


def load_model(path: str | PathLike[str]) -> Any:
    """Read an estimator that `save_model` or a command's --save wrote.

    No code in the file is run, and nothing is unpickled.

    Parameters
    ----------
    path : str or path
        The model file.

    Returns
    -------
    estimator
        Fitted, with the predictions and the `summary()` of the one that was saved.

    Raises
    ------
    ValueError
        If the file is no model file, is cut short or damaged, or comes from a newer release.
    MemoryError
        If the model would not fit in memory.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from sklearn.datasets import load_iris
    >>> from rmtlearn.io import load_model, save_model
    >>> from rmtlearn.svm import LSSVMClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "iris.rmt")
    ...     save_model(LSSVMClassifier(random_state=0).fit(X, y), path)
    ...     model = load_model(path)
    >>> model.predict(X[[0, 50, 100]])
    array([0, 1, 2])
    """
    return ModelFile.read(Path(path)).model

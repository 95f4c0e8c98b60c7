"""Read a data matrix from a file, and say how it was read."""

from collections.abc import Sequence

from rmtlearn._core.reporting.messages import caution
from rmtlearn.io._source import Source
from rmtlearn.io._tables.assemble import assemble
from rmtlearn.io._tables.formats import read_grid
from rmtlearn.io._tables.layouts import recognized
from rmtlearn.io._tables.options import Options
from rmtlearn.io._tables.roles import assign_roles
from rmtlearn.io._tables.table import Table
from rmtlearn.io._tables.transpose import transposed


def read_table(
    path: Source,
    *,
    target: str | None = None,
    numeric_target: bool = False,
    target_only: bool = False,
    labels: Source | None = None,
    id_column: str | None = None,
    ignore: str | Sequence[str] = (),
    keep: str | Sequence[str] = (),
    groups: str | None = None,
    group_pattern: str | None = None,
    transpose: bool = False,
    missing: str | None = None,
    na_values: str | Sequence[str] = (),
    returns: bool = False,
    in_time_order: bool = False,
    sheet: str | None = None,
    table: int | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    like: Table | None = None,
    lazy: bool = False,
    encoding: str | None = None,
    categories: bool = False,
    set_aside: str | Sequence[str] = (),
    allow_absent: bool = False,
    pivot: str | None = None,
) -> Table:
    r"""Read a table of samples, however it was saved.

    The formats are delimited text, xlsx, Parquet, JSON lines, npy, npz, Zarr, ARFF, LIBSVM, GCT,
    GEO, Matrix Market, 10x and h5ad. Text, dates and indices are no features unless asked for, and
    `notes` says what was left out.

    Parameters
    ----------
    path : str or path
        A file, a Parquet, 10x or Zarr folder, or "-" for standard input.
    target : str, optional
        The column to predict. Without a header, columns are called "0", "1", and so on.
    numeric_target : bool
        Return the target as floats, and refuse a word in it.
    target_only : bool
        If there is a numeric target, read no feature, so that gaps in other columns do not matter.
    labels : str or path, optional
        A file that gives the target: CLS, one label a line, or ids with labels. If it has several
        columns, `target` names one of them.
    id_column : str, optional
        The column that names the rows; found if not given.
    ignore : str or sequence of str
        Columns to leave out.
    keep : str or sequence of str
        Columns that are features, though they look like an index or a date.
    groups : str, optional
        The column, of the file or of `labels`, that gives each row's group.
    group_pattern : str, optional
        A regular expression that finds the group in the id: "(.+)_" takes 309 from 309_1.
    transpose : bool
        The samples are the file's columns. GCT, GEO, 10x and MaxQuant imply it.
    missing : {"drop-rows", "drop-columns", "mean", "keep"}, optional
        What to do with missing cells; "keep" leaves them as NaN. By default they are an error.
    na_values : str or sequence of str
        More spellings of a missing value, such as "-999".
    returns : bool
        Turn prices into simple returns, before missing cells are treated.
    in_time_order : bool
        The order of the rows matters, so dates that cannot be read are an error and not a note.
    sheet : str, optional
        The sheet of a workbook, the array of an npz file or Zarr group, or the matrix of an h5ad.
    table : int, optional
        Which of several stacked tables to read, from 1.
    header : bool, optional
        Whether the table's first row names the columns; found if not given.
    separator : str, optional
        The character between cells, where " " is any run of blanks; found if not given.
    decimal : {".", ","}, optional
        The decimal mark; found if not given.
    date_order : {"day-first", "month-first"}, optional
        How to read 01/02/2024, where the other dates do not show it.
    like : Table, optional
        The table that a model was fitted on. Its features are picked by name and put in its order,
        and its means fill missing cells.
    lazy : bool
        Return a Dask array for a Parquet folder or Zarr, and a memory map for a large npy file.
    encoding : str, optional
        The encoding of a text file, such as "cp1250". By default it is Unicode or Windows-1252.
    categories : bool
        Text columns are features too. If there are any, X is a DataFrame in the file's order.
    set_aside : str or sequence of str
        Columns, of the file or of `labels`, that are no features and go to `annotations` under
        these names.
    allow_absent : bool
        With `like`, a feature that this file lacks is missing in every row, and not an error.
    pivot : str, optional
        For a long table, the columns that give the rows, the columns and the values, as in
        "date,ticker,close"; found if not given. "no" reads the table as it is.

    Returns
    -------
    Table
        The features, with the ids, target, groups and dates of the rows, in the file's order.

    Raises
    ------
    ValueError
        If the file is damaged or ambiguous. The message names the cause and the option for it.
    MemoryError
        If the file would not fit in memory.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from rmtlearn.io import read_table
    >>> text = "town;rain;sun;zone\nGabès;1,5;9;dry\nBizerte;6,25;7;wet\n"
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "towns.csv")
    ...     _ = path.write_text(text, "latin-1")
    ...     towns = read_table(path, target="zone")
    >>> towns.X.tolist(), towns.ids.tolist(), towns.target.tolist()
    ([[1.5, 9.0], [6.25, 7.0]], ['Gabès', 'Bizerte'], ['dry', 'wet'])
    """
    if like is not None and like.target is not None:
        numeric_target = like.target.dtype.kind == "f"
    settings = {name: value for name, value in locals().items() if name != "path"}
    for name in ("ignore", "keep", "na_values", "set_aside"):
        settings[name] = _as_list(settings[name])
    options = Options(**settings)
    grid, options = recognized(*read_grid(path, options))
    if options.transpose:
        grid, options = transposed(grid, options)
    result = assemble(grid, assign_roles(grid, options), options)
    for message in result.cautions:
        caution(message)
    return result


def _as_list(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(map(str, names))

"""Fill the page template."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rmtlearn import Summary, __version__
from rmtlearn.plot._style import label_plainly

# Small enough that its text can still be read when a phone scales the figure down.
_FIGURE_INCHES = (5.4, 3.7)
_FIGURE_STYLE = {
    "text.parse_math": False,  # a "$" in a user's column name is not a formula
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Section:
    """One figure of a report.

    Attributes
    ----------
    title : str
        Its heading.
    caption : str
        How to read it.
    draw : callable
        Draws it on the Matplotlib axes that it is given.

    Examples
    --------
    >>> from rmtlearn.report import Section
    >>> section = Section("Sizes", "Rows in each cluster.", lambda ax: ax.bar([0, 1], [47, 25]))
    """

    title: str
    caption: str
    draw: Callable[[Axes], object]


def render(
    summary: Summary,
    sections: Sequence[Section] = (),
    *,
    title: str = "rmtlearn",
    notes: Sequence[str] = (),
) -> str:
    """Return a report as HTML that opens offline: the verdict, the figures, then the tables.

    Parameters
    ----------
    summary : Summary
        What an estimator's `summary()` returned.
    sections : sequence of Section
        The figures, in order.
    title : str
        The page's title.
    notes : sequence of str
        How the data were read.

    Returns
    -------
    str
        The page. All text is escaped, and it holds no script and no link to another file.

    Examples
    --------
    >>> from rmtlearn import Summary
    >>> from rmtlearn.report import render
    >>> "Two clusters." in render(Summary("Two clusters."), title="Tumors")
    True
    """
    templates = Environment(
        loader=PackageLoader("rmtlearn.report", "."), autoescape=True, undefined=StrictUndefined
    )
    return templates.get_template("page.html").render(
        title=title,
        summary=summary,
        figures=[(section, _picture(section)) for section in sections],
        notes=notes,
        version=__version__,
    )


def _picture(section: Section) -> str:
    """Draw a section as a base-64 PNG, whose size does not grow with the number of points."""
    buffer = io.BytesIO()
    with rc_context(_FIGURE_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the tables show such names whole
        figure = Figure(figsize=_FIGURE_INCHES, layout="constrained")
        section.draw(figure.subplots())
        for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)):
            if axis.get_scale() == "log":
                label_plainly(axis)
        figure.savefig(buffer, format="png", dpi=170)
    return base64.b64encode(buffer.getvalue()).decode("ascii")

"""The colors and the axes that every plot shares."""

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_hex
from matplotlib.ticker import LogLocator, NullFormatter

# Okabe and Ito's palette, which color-blind readers can tell apart.
SIGNAL, THEORY, NOISE = "#0072b2", "#d55e00", "#a3acb9"
_GROUPS = [SIGNAL, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", THEORY, "#333333", "#b5a800"]
_GROUPS += [to_hex(colormaps["tab20b"](7 * step % 20)) for step in range(20)]


def group_color(group: int) -> str:
    """The color of a cluster, community or class, the same in every figure."""
    return _GROUPS[group % len(_GROUPS)]


def current_axes(ax: Axes | None) -> Axes:
    """Return `ax`, or pyplot's current axes. Reports always pass theirs, and never load pyplot."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.gca()


def label_plainly(axis: Axis) -> None:
    """Label a logarithmic axis without formulas, which reports do not typeset."""
    low, high = sorted(axis.get_view_interval())
    steps = range(1, 10) if high < 5 * low else (1, 2, 5) if high < 300 * low else (1,)
    axis.set_major_locator(LogLocator(subs=tuple(steps)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def shortened(name: object, width: int = 24) -> str:
    """A user's name for something, cut to fit beside an axis."""
    text = str(name)
    return text if len(text) <= width else text[: width - 1] + "…"

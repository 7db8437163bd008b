"""The report's plots. Each function takes plain arrays and labels, and returns a finished `Figure`."""

import base64
import io
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, ParamSpec

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from hhv_codegen.arrays import Bools, Floats
from hhv_trainer.report.blocks import Figure

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_GREY = "#555e69"
_PAGE_INCHES = 8.4
# A scatter of more points than this is embedded as pixels, which keeps the file small.
_MAX_VECTOR_POINTS = 600

_Arguments = ParamSpec("_Arguments")


def _styled(plot: Callable[_Arguments, Figure]) -> Callable[_Arguments, Figure]:
    style: Any = {
        "text.parse_math": False,  # a dollar sign in a column's name is text
        "svg.fonttype": "none",
        "svg.hashsalt": "hhvkit",
        "font.size": 9,
        "axes.titlesize": 9.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.formatter.useoffset": False,
        "legend.frameon": False,
        "legend.fontsize": 8,
    }

    def draw(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> Figure:
        with mpl.rc_context(style), warnings.catch_warnings():
            # The browser draws the text, with its own fonts.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            return plot(*arguments, **options)

    return draw


def _grid(count: int, height: float = 2.6) -> tuple[Canvas, list[Axes]]:
    columns = 2 if count == 4 else min(count, 3)
    rows = math.ceil(count / columns)
    size = (5.6, 3.4) if count == 1 else (_PAGE_INCHES, height * rows)
    canvas = Canvas(figsize=size, layout=ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.08))
    return canvas, [canvas.add_subplot(rows, columns, index + 1) for index in range(count)]


def _finish(canvas: Canvas, caption: str) -> Figure:
    image = io.BytesIO()
    canvas.savefig(image, format="svg", dpi=170, metadata={"Date": None, "Creator": None})
    return Figure(f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}", caption)


def _dots(axes: Axes, x: ArrayLike, y: ArrayLike, colour: str = COLOURS[0], label: str = "") -> None:
    many = np.size(x) > _MAX_VECTOR_POINTS
    size, alpha = (2, 0.35) if many else (3.8, 0.7) if np.size(x) > 40 else (5, 0.85)
    axes.plot(x, y, "o", color=colour, ms=size, mew=0, alpha=alpha, rasterized=many, label=label)


@dataclass(frozen=True)
class Series:
    x: ArrayLike
    y: ArrayLike
    label: str = ""
    mark: Literal["line", "dashes", "dots"] = "line"
    # An index into COLOURS; by default, the series' place in its panel.
    colour: int | None = None


@dataclass(frozen=True)
class Panel:
    x_label: str
    y_label: str
    series: Sequence[Series]
    title: str = ""
    # A legend with a title goes below the plot.
    legend_title: str = ""
    whole_x: bool = False


@_styled
def panels(contents: Sequence[Panel], caption: str) -> Figure:
    canvas, grid = _grid(len(contents), 3.1 if any(panel.legend_title for panel in contents) else 2.6)
    labels = {tuple(series.label for series in panel.series if series.label) for panel in contents}
    shared_legend = len(labels) == 1 and labels != {()} and not contents[0].legend_title
    for axes, panel in zip(grid, contents, strict=True):
        for index, series in enumerate(panel.series):
            colour = COLOURS[(index if series.colour is None else series.colour) % len(COLOURS)]
            if series.mark == "dots":
                _dots(axes, series.x, series.y, colour, series.label)
            else:
                dashes = "--" if series.mark == "dashes" else "-"
                axes.plot(series.x, series.y, dashes, color=colour, lw=1.4, label=series.label)
        axes.set(xlabel=panel.x_label, ylabel=panel.y_label, title=panel.title)
        if panel.whole_x:
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        if panel.legend_title:
            below: Any = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.22), "columnspacing": 0.8}
            axes.legend(title=panel.legend_title, title_fontsize=8, ncols=3, handletextpad=0, **below)
        elif not shared_legend and any(series.label for series in panel.series):
            axes.legend(labelspacing=0.25)
    if shared_legend:
        canvas.legend(*grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return _finish(canvas, caption)


def _against_measured(axes: Axes, measured: ArrayLike, predicted: ArrayLike) -> None:
    _dots(axes, measured, predicted)
    limits = min(*axes.get_xlim(), *axes.get_ylim()), max(*axes.get_xlim(), *axes.get_ylim())
    axes.plot(limits, limits, color=_GREY, lw=0.8, zorder=1)
    axes.set(xlim=limits, ylim=limits, aspect="equal")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))


@_styled
def parity(measured: ArrayLike, predicted: ArrayLike, label: str, caption: str) -> Figure:
    canvas = Canvas(figsize=(3.1, 3.0), layout="constrained")
    axes = canvas.add_subplot(xlabel=f"Measured {label}", ylabel=f"Predicted {label}")
    _against_measured(axes, measured, predicted)
    return _finish(canvas, caption)


@_styled
def parities(pairs: Mapping[str, tuple[ArrayLike, ArrayLike]], label: str, caption: str) -> Figure:
    """One panel for each model's measured and predicted values."""
    canvas, grid = _grid(len(pairs), height=2.8)
    for axes, (name, pair) in zip(grid, pairs.items(), strict=True):
        _against_measured(axes, *pair)
        axes.set_title(name)
    canvas.supxlabel(f"Measured {label}", fontsize=9)
    canvas.supylabel(f"Predicted {label}", fontsize=9)
    return _finish(canvas, caption)


@_styled
def differences(
    x: ArrayLike,
    difference: ArrayLike,
    x_label: str,
    y_label: str,
    caption: str,
    bound: ArrayLike | None = None,
) -> Figure:
    """`bound` is one half-width for all the points, or each one's own."""
    canvas = Canvas(figsize=(_PAGE_INCHES, 3.2), layout="constrained")
    axes = canvas.add_subplot()
    widths = np.asarray(np.nan if bound is None else bound, float)
    if np.ptp(widths) == 0:
        axes.axhspan(-widths.max(), widths.max(), color=COLOURS[5], alpha=0.18, lw=0)
    elif np.isfinite(widths).any():
        many = widths.size > _MAX_VECTOR_POINTS
        # Opaque, so that bars which overlap make one even band.
        axes.vlines(x, -widths, widths, "#d5ecfa", lw=1 if many else 4, zorder=0, rasterized=many)
    axes.axhline(0, color=_GREY, lw=0.8)
    _dots(axes, x, difference)
    axes.set(xlabel=x_label, ylabel=y_label)
    return _finish(canvas, caption)


@dataclass(frozen=True)
class Control:
    """The points of a control chart, in the order of time."""

    errors: Floats
    sigma: Floats
    average: Floats
    in_run: Bools
    # The points outside the limits, by position.
    named: Mapping[int, str]
    ticks: Sequence[str]


@_styled
def control_chart(chart: Control, x_label: str, y_label: str, caption: str) -> Figure:
    canvas = Canvas(figsize=(_PAGE_INCHES, 4.0), layout="constrained")
    axes = canvas.add_subplot(xlabel=x_label, ylabel=y_label)
    at, many = np.arange(len(chart.errors)), len(chart.errors) > _MAX_VECTOR_POINTS
    edges = np.arange(len(at) + 1) - 0.5
    for width, alpha, label in ((3, 0.13, "control limits"), (2, 0.3, "warning limits")):
        band = np.append(chart.sigma, chart.sigma[-1]) * width
        style: Any = {"color": COLOURS[5], "alpha": alpha, "lw": 0, "rasterized": many, "label": label}
        axes.fill_between(edges, -band, band, step="post", **style)
    axes.axhline(0, color=_GREY, lw=0.8)
    axes.plot(at, chart.average, color=COLOURS[6], lw=1.2, label="moving average", rasterized=many)
    outside = np.isin(at, list(chart.named))
    _dots(axes, at[~outside & ~chart.in_run], chart.errors[~outside & ~chart.in_run])
    for rows, colour, label in (
        (chart.in_run & ~outside, 2, "long run on one side"),
        (outside, 1, "outside the limits"),
    ):
        if rows.any():
            _dots(axes, at[rows], chart.errors[rows], COLOURS[colour], label)
    for row in sorted(chart.named, key=lambda row: -abs(chart.errors[row]))[:5]:
        side = -1 if row > 0.8 * len(at) else 1
        place: Any = {"textcoords": "offset points", "ha": "left" if side > 0 else "right", "va": "center"}
        axes.annotate(chart.named[row], (row, chart.errors[row]), (5 * side, 0), fontsize=8, **place)
    shown = np.unique(np.linspace(0, len(at) - 1, 7).round().astype(int))
    axes.set_xticks(shown, [chart.ticks[row] for row in shown])
    axes.margins(x=0.01, y=0.08)
    canvas.legend(loc="outside lower center", ncols=5)
    return _finish(canvas, caption)


@_styled
def bars(values: Mapping[str, float], label: str, caption: str) -> Figure:
    canvas = Canvas(figsize=(6.4, 0.8 + 0.28 * len(values)), layout="constrained")
    axes = canvas.add_subplot()
    drawn = axes.barh(list(values), list(values.values()), color=COLOURS[0], height=0.65)
    axes.bar_label(drawn, fmt="%.3f", padding=3)
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.set_xlabel(label)
    return _finish(canvas, caption)


@_styled
def correlation_matrix(names: Sequence[str], matrix: Floats, caption: str) -> Figure:
    side = 1.4 + 0.45 * len(names)
    canvas = Canvas(figsize=(side + 0.9, side), layout="constrained")
    axes = canvas.add_subplot()
    canvas.colorbar(axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1), label="Pearson's r", shrink=0.85)
    axes.set_xticks(range(len(names)), names)
    axes.set_yticks(range(len(names)), names)
    axes.spines[:].set_visible(False)
    for (row, column), value in np.ndenumerate(matrix):
        colour = "white" if abs(value) > 0.6 else "black"
        axes.text(column, row, f"{value:.2f}", ha="center", va="center", color=colour)
    return _finish(canvas, caption)


@_styled
def beeswarm(names: Sequence[str], x: Floats, contributions: Floats, label: str, caption: str) -> Figure:
    canvas = Canvas(figsize=(_PAGE_INCHES, 1.2 + 0.5 * len(names)), layout="constrained")
    axes = canvas.add_subplot()
    order = np.argsort(np.abs(contributions).mean(axis=0))
    for height, column in enumerate(order):
        low, high = np.percentile(x[:, column], [5, 95])
        dots = axes.scatter(
            contributions[:, column],
            height + _swarm_offsets(contributions[:, column], float(np.ptp(contributions))),
            c=(x[:, column] - low) / (high - low or 1.0),
            cmap="coolwarm",
            vmin=0,
            vmax=1,
            s=9,
            linewidths=0,
            rasterized=True,
        )
    axes.axvline(0, color=_GREY, lw=0.8, zorder=0)
    axes.set_yticks(range(len(names)), [names[column] for column in order])
    axes.set_xlabel(label)
    canvas.colorbar(dots, label="The input's value", aspect=30).set_ticks([0, 1], labels=["low", "high"])
    return _finish(canvas, caption)


def _swarm_offsets(values: Floats, span: float) -> Floats:
    """Points that would cover each other fan out, alternately up and down."""
    bins = np.round(values / (span or 1.0) * 120)
    order = np.argsort(bins, kind="stable")
    place = np.empty(len(values))
    place[order] = np.arange(len(values)) - np.searchsorted(bins[order], bins[order])
    offsets: Floats = np.ceil(place / 2) * (-1) ** place
    return offsets * 0.4 / max(float(np.abs(offsets).max()), 4.0)


@dataclass(frozen=True)
class Surface:
    x_label: str
    y_label: str
    x: Floats
    y: Floats
    # One row for each y.
    values: Floats
    samples: tuple[Floats, Floats]


@_styled
def surfaces(contents: Sequence[Surface], label: str, caption: str) -> Figure:
    canvas, grid = _grid(len(contents))
    values = np.concatenate([surface.values.ravel() for surface in contents])
    levels = MaxNLocator(14).tick_values(values.min(), values.max())
    for axes, surface in zip(grid, contents, strict=True):
        filled = axes.contourf(surface.x, surface.y, surface.values, levels=levels, cmap="viridis")
        filled.set_rasterized(True)
        axes.autoscale(False)
        axes.plot(*surface.samples, ".", color="white", ms=3.5, mew=0, alpha=0.8, rasterized=True)
        axes.set(xlabel=surface.x_label, ylabel=surface.y_label)
    canvas.colorbar(filled, ax=grid, label=label, aspect=35)
    return _finish(canvas, caption)

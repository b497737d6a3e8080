"""DET, Tippett and Bayes-error plots."""

import io
import math
import statistics
import textwrap
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from voxfuse.arrays import Vector
from voxfuse.scores.metrics import Costs, Ranking, error_rates

_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]  # Safe for colour blindness.
_LINES = ["-", ":", "-."]
_DET_TICKS = np.array([0.01, 0.1, 0.5, 1, 2, 5, 10, 20, 40, 60, 80])
_MAX_POINTS = 2000
_TITLE_WIDTH = 78  # Characters.
_LEGEND_WIDTH = 62
_PLOT_HEIGHT = 4.3  # Inches.
Systems = dict[str, Vector]

matplotlib.rcParams.update(
    {"text.parse_math": False, "font.size": 11.5, "axes.spines.top": False, "axes.spines.right": False}
)


def _axes(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure()
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
    # Left to itself, matplotlib measures every tick's text to place these, which is a third of its time.
    axes.xaxis.set_label_coords(0.5, -0.085)
    axes.yaxis.set_label_coords(-0.1, 0.5)
    axes.grid(color="#e3e3e3")
    return figure, axes


def _style(index: int, systems: Systems) -> dict[str, Any]:
    """The last system, which the others are tested against, stands out."""
    if index == len(systems) - 1:
        return {"color": "#111111", "linewidth": 2, "linestyle": "-"}
    cycle, place = divmod(index, len(_COLOURS))
    return {"color": _COLOURS[place], "linewidth": 1.2, "linestyle": _LINES[cycle % len(_LINES)]}


def _finish(figure: Figure, axes: Axes, title: str) -> Figure:
    """Put the title above and the legend below, and make the figure as tall as they need. Sizes are in inches."""
    lines = [line for line in axes.get_lines() if line.get_gid()]
    labels = [str(line.get_gid()) for line in lines]
    columns = min(max(_LEGEND_WIDTH // (max(map(len, labels)) + 6), 1), 4)
    heading = [line for part in title.splitlines() for line in textwrap.wrap(part, _TITLE_WIDTH)]
    above, below = 0.2 + 0.16 * len(heading), 0.8 + 0.23 * math.ceil(len(labels) / columns)
    height = above + _PLOT_HEIGHT + below
    figure.set_size_inches(5.6, height)
    figure.subplots_adjust(0.13, below / height, 0.97, 1 - above / height)
    figure.text(0.5, 1 - 0.08 / height, "\n".join(heading), fontsize=9, ha="center", va="top")
    figure.legend(lines, labels, loc="lower center", ncols=columns, fontsize=11, frameon=False, columnspacing=1.2)
    return figure


def _deviate(rates: Vector) -> Vector:
    return np.array(list(map(statistics.NormalDist().inv_cdf, np.clip(rates, 1e-7, 1 - 1e-7).tolist())))


def det_plot(systems: Systems, targets: Vector, costs: Costs, calibrated: bool, title: str) -> Figure:
    figure, axes = _axes("False alarms (%)", "Misses (%)")
    for index, (name, scores) in enumerate(systems.items()):
        roc, style = Ranking(scores, targets).roc(), _style(index, systems)
        x, y = _deviate(roc.false_alarm), _deviate(roc.miss)
        travelled = np.unique(np.round(100 * (y - x)), return_index=True)[1] if len(x) > _MAX_POINTS else slice(None)
        axes.plot(x[travelled], y[travelled], gid=name, **style)
        best = np.argmin(costs.dcf(*roc))
        axes.plot(x[best], y[best], "o", color=style["color"], markerfacecolor="white")
        if calibrated:
            axes.plot(
                *_deviate(np.array(error_rates(scores, targets, costs.threshold)))[::-1], "x", color=style["color"]
            )
    axes.plot([], [], "o", color="black", markerfacecolor="white", gid="minimum DCF")
    if calibrated:
        axes.plot([], [], "x", color="black", gid="actual DCF")
    ticks = _DET_TICKS[0 if (~targets).sum() > 100_000 else 1 :]
    limits = _deviate(ticks[[0, -1]] / 100)
    axes.plot(limits, limits, color="#bbbbbb", linewidth=0.8)
    axes.set(xlim=limits, ylim=limits)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_ticks(_deviate(ticks / 100), [f"{tick:g}" for tick in ticks])
    return _finish(figure, axes, title)


def _shares_above(scores: Vector, thresholds: Vector) -> Vector:
    return 1 - np.searchsorted(np.sort(scores), thresholds) / len(scores)


def _told_apart_by_colour(systems: Systems) -> Systems:
    """For a plot in which dashes have a meaning: all the systems if each has a colour, or else only the last."""
    return systems if len(systems) <= len(_COLOURS) + 1 else dict(list(systems.items())[-1:])


def tippett_plot(systems: Systems, targets: Vector, calibrated: bool, title: str) -> Figure:
    systems = _told_apart_by_colour(systems)
    unit = math.log(10) if calibrated else 1
    figure, axes = _axes("log10 likelihood ratio" if calibrated else "Uncalibrated score", "Trials at or above it (%)")
    heard = np.concatenate([scores[np.isfinite(scores)] for scores in systems.values()])
    low, high = np.quantile(heard if len(heard) else [0, 1], [0.0005, 0.9995])
    grid = np.linspace(low, high, 300)
    for index, (name, scores) in enumerate(systems.items()):
        axes.plot(grid / unit, 100 * _shares_above(scores[targets], grid), gid=name, **_style(index, systems))
        axes.plot(grid / unit, 100 * _shares_above(scores[~targets], grid), "--", color=_style(index, systems)["color"])
    axes.plot([], [], color="black", gid="same speaker")
    axes.plot([], [], "--", color="black", gid="different")
    return _finish(figure, axes, title)


def bayes_error_plot(systems: Systems, targets: Vector, costs: Costs, title: str) -> Figure:
    systems = _told_apart_by_colour(systems)
    figure, axes = _axes("Prior log odds, costs included", "Errors, relative to the prior alone")
    log_odds = np.linspace(-6, 6, 241)
    prior = 1 / (1 + np.exp(-log_odds))
    default = np.minimum(prior, 1 - prior)
    for index, (name, scores) in enumerate(systems.items()):
        actual = prior * (1 - _shares_above(scores[targets], -log_odds)) + (1 - prior) * _shares_above(
            scores[~targets], -log_odds
        )
        hull = Ranking(scores, targets).roc().hull()
        least = (np.outer(hull.miss, prior) + np.outer(hull.false_alarm, 1 - prior)).min(0)
        axes.plot(log_odds, actual / default, gid=name, **_style(index, systems))
        axes.plot(log_odds, least / default, "--", color=_style(index, systems)["color"], linewidth=1)
    axes.plot([], [], "--", color="black", gid="best calibration")
    axes.axvline(-costs.threshold, color="#888888", linestyle=":", gid="operating point")
    axes.set(ylim=(0, 1.3), xlim=(-6, 6))
    return _finish(figure, axes, title)


def render(figure: Figure, kind: str) -> bytes:
    encoded = io.BytesIO()
    figure.savefig(encoded, format=kind, dpi=130, metadata={"CreationDate": None} if kind == "pdf" else None)
    return encoded.getvalue()

"""The pictures in docs/benchmarks.md."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from benchmarks.common import PAGE

COLOURS = ("#0072B2", "#56B4E9", "#CC79A7", "#E69F00")


def _save(figure, axes, name):
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    figure.savefig(PAGE.parent / "images" / f"{name}.png", dpi=100)


def needed_images(shifts, sizes, most):
    figure = Figure((10, 6), layout="constrained")
    axes = figure.subplots()
    for turn, (title, values) in enumerate(sizes.items()):
        rows, reached = np.arange(len(shifts)) + 0.15 * (turn - 1.5), np.isfinite(values)
        axes.scatter(values[reached], rows[reached], c=COLOURS[turn], marker="osDP"[turn], label=title)
        axes.scatter(most[~reached], rows[~reached], c=COLOURS[turn], marker=">")
    axes.set(xscale="log", xlabel="Deployment images needed. An arrow means more than the data allows.")
    axes.set_xticks([5, 10, 20, 50, 100, 200, 500, 1000])
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.set_yticks(range(len(shifts)), shifts)
    axes.grid(color="0.9")
    figure.legend(loc="outside upper right", ncols=4, frameon=False)
    _save(figure, axes, "power")


def speed_ratios(ratios):
    """`ratios` has, for each piece of work, how many times faster Shiftwatch was, and the target or None."""
    figure = Figure((10, 0.45 * len(ratios) + 1), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(list(ratios), [ratio for ratio, _ in ratios.values()], color=COLOURS[0], height=0.6)
    axes.bar_label(bars, fmt="%.1f", label_type="center", color="white")
    targets = [(target, row) for row, (_, target) in enumerate(ratios.values()) if target]
    axes.scatter(*zip(*targets, strict=True), c="black", marker="|", s=500, label="Target")
    axes.set(xlabel="Times faster than the usual way")
    axes.legend(frameon=False, markerscale=0.6)
    _save(figure, axes, "speed")

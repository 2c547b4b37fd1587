"""Demšar's diagram of mean ranks."""

from math import ceil

from matplotlib.figure import Figure

from aleator.evaluation.ranks import Ranks
from aleator.report.page import theme


def critical_difference(ranks: Ranks) -> Figure:
    """The better half is named on the left. Heights count in lines of text, downwards."""
    count, cliques = len(ranks.mean), ranks.cliques()
    half, top = ceil(count / 2), 1 + 0.4 * len(cliques)
    drawing, (ax,) = theme.panels(1, height=0.5 + 0.2 * (top + half))
    drawing.set_figwidth(7)
    for index, (name, rank) in enumerate(ranks.mean.items()):
        left = index < half
        line, end = top + (index if left else count - 1 - index), 1 if left else count
        ax.plot([rank, rank, end], [0, line, line], color=theme.GREY, linewidth=0.8, clip_on=False)
        ax.annotate(
            f"{name} ({rank:.1f})",
            (end, line),
            (-4 if left else 4, 0),
            textcoords="offset points",
            ha="right" if left else "left",
            va="center",
        )
    for index, ends in enumerate(cliques):
        ax.plot(ends, [0.5 + 0.4 * index] * 2, color=theme.INK, linewidth=2.5, clip_on=False)
    ax.set(xlim=(1, count), ylim=(top + half - 0.5, 0), yticks=[])
    ax.set_xticks(range(1, count + 1, ceil(count / 20)))
    ax.set_title(f"Mean rank. The critical difference is {ranks.critical_difference:.1f}")
    ax.xaxis.tick_top()
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    ax.grid(False)
    return drawing

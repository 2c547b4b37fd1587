"""Maps of a weather data set and of the noise that a model learned on it."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from aleator.report.page import theme
from aleator.report.page.blocks import Block, figure, finding
from aleator.report.results import StudyResults


def mean_map(results: StudyResults) -> Block:
    row = results.showcase("hvbll")
    table = results.table(row["key"])
    extras, (year, month) = table.extras, table.extras["date"]
    drawing, (ax,) = theme.panels(1, height=3.2)
    mesh = ax.pcolormesh(extras["longitude"], extras["latitude"], extras["mean"], cmap="RdYlBu_r")
    drawing.colorbar(mesh, label=table.target)
    _label(ax, f"{row['dataset']}, {year}-{month:02}")
    return figure(drawing, "The mean of one month's fields (as Fig. 6 of the HVBLL paper).")


def noise_maps(results: StudyResults) -> Iterator[Block]:
    row = results.showcase("hvbll")
    table = results.table(row["key"])
    observed = table.extras["observed_noise"]
    learned = np.sqrt(results.predictive(row["key"], "grid").aleatoric_variance)
    learned = np.where(np.isnan(observed), np.nan, learned.reshape(observed.shape))
    _, latitude, longitude = (column.reshape(observed.shape) for column in table.extras["grid"].T)
    known = np.isfinite(observed)
    if np.ptp(learned[known]) > 0 and np.ptp(observed[known]) > 0:
        correlation = np.corrcoef(learned[known], observed[known])[0, 1]
        spread = learned[known].std() / observed[known].std()
        yield finding(
            f"Learned and observed noise correlate by {correlation:.2f}.",
            f"That is for {row['label']} from {row['n_samples']:,} rows, over the map below. "
            f"The learned noise varies {spread:.2f} times as much as the observed.",
            lead=False,
        )
    drawing, axes = theme.panels(2, height=3, sharey=True)
    top = max(np.nanpercentile(observed, 99), np.nanpercentile(learned, 99))
    titles = (f"Observed in {row['dataset']}", f"Learned by {row['label']}")
    for ax, values, title in zip(axes, (observed, learned), titles, strict=True):
        mesh = ax.pcolormesh(longitude, latitude, values, vmin=0, vmax=top, cmap="viridis")
        _label(ax, title)
    drawing.colorbar(mesh, ax=axes, label=f"Noise s.d. of {table.target}")
    yield figure(
        drawing,
        "Observed and learned noise. Observed is the standard deviation at each point over the "
        "hidden years, days and hours of that month. The model saw only a sample of single values.",
    )


def _label(ax: Axes, title: str) -> None:
    ax.set(title=title, xlabel="Longitude (°E)", ylabel="Latitude (°N)")
    ax.grid(False)

"""Maps of a weather data set and of the noise that a model learned on it."""

from calendar import month_name
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from aleator.core.arrays import Array
from aleator.report.page import theme
from aleator.report.page.blocks import Block, figure, finding, listing
from aleator.report.results import StudyResults
from aleator.report.sections.cases import by_size


def sections(results: StudyResults) -> Iterator[Block]:
    """For each data set: what it covers, its maps, and its scores by size."""
    for _, scores in results.scores.groupby("dataset", sort=False):
        one = replace(results, all_scores=scores)
        settings = one.cell(scores["key"].iloc[0]).variant.dataset.settings
        usual = type(settings)().model_dump(include={"region", "variable"})
        is_like_papers = settings.model_dump(include=set(usual)) == usual
        yield from (coverage(one), mean_map(one), *noise_maps(one))
        yield from by_size(scores, "era5" if is_like_papers else None)


def coverage(results: StudyResults) -> Block:
    table, name = results.table(), results.scores["dataset"].iloc[0]
    latitude, longitude, (first, last) = (
        table.extras[n] for n in ("latitude", "longitude", "period")
    )
    hidden = "Nothing else varies between its fields."
    if len(table.extras["hidden"]):
        parts = listing(table.extras["hidden"].tolist())
        hidden = f"They do not see the {parts}, so the weather is noise."
    return finding(
        f"{name} has the {table.target} at {_degrees(latitude, 'NS')} and "
        f"{_degrees(longitude, 'EW')}, from {first} to {last}.",
        f"Models see the month, latitude and longitude. {hidden}",
    )


def _degrees(axis: Array, letters: str) -> str:
    ends = [(end + 180) % 360 - 180 for end in axis[[0, -1]]]
    return " to ".join(f"{abs(end):g}° {letters[int(end < 0)]}" for end in ends)


def mean_map(results: StudyResults) -> Block:
    row = results.showcase("hvbll")
    table = results.table(row["key"])
    extras, (year, month) = table.extras, table.extras["date"]
    drawing, (ax,) = theme.panels(1, height=3.2)
    mesh = ax.pcolormesh(extras["longitude"], extras["latitude"], extras["mean"], cmap="RdYlBu_r")
    drawing.colorbar(mesh, label=table.target)
    _label(ax, f"{row['dataset']}, {year}-{month:02}")
    return figure(
        drawing, f"The mean of the fields of {row['dataset']} in {month_name[month]} {year}."
    )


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
        f"Observed and learned noise in {row['dataset']}. Observed is the standard deviation at "
        f"each point over all fields of {month_name[table.extras['date'][1]]}. The model saw "
        "only a sample of single values.",
    )


def _label(ax: Axes, title: str) -> None:
    ax.set(title=title, xlabel="Longitude (°E)", ylabel="Latitude (°N)")
    ax.locator_params(nbins=4)
    ax.grid(False)

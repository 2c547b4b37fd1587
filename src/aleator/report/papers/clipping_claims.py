"""The Winsorization paper's claims for clipping, and its reservations."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from aleator.evaluation.comparison import contrast
from aleator.evaluation.limit_choice import by_choice
from aleator.report.page.blocks import Block, listing, with_interval
from aleator.report.page.lines import NAMES
from aleator.report.papers.claims import ERROR_MARGIN, Claim, factor, mse_ratio, verdict

_NETWORKS = ("concrete_dropout", "flipout", "mdn", "vgp")


def _claim(statement: str, effect: str, section: str) -> Claim:
    return Claim(
        statement, effect, above=1, paper="Winsorization", section=section, within=ERROR_MARGIN
    )


def logs(scores: pd.DataFrame) -> pd.DataFrame:
    """Logarithms of errors, which have a mean under Cauchy noise."""
    return scores.assign(mse=np.log(scores["mse"]), median_ae=np.log(scores["median_ae"]))


def gains(scores: pd.DataFrame, metric: str = "mse") -> pd.DataFrame:
    """For each noisy fit, the log of its error over that at the limit chosen on validation rows."""
    rows = by_choice(logs(scores[scores["noise_site"] != "none"]))
    unclipped, chosen = (rows[rows["choice"] == name] for name in ("unclipped", "chosen"))
    return contrast(unclipped, chosen, metric, "limit")


def harm(scores: pd.DataFrame) -> pd.DataFrame:
    """For each noisy fit, the log of its MSE over that of the same fit without noise."""
    rows, noisy = logs(scores), scores["noise_site"] != "none"
    return contrast(rows[noisy], rows[~noisy], "mse", "noise_site", "noise_fraction")


def claims(scores: pd.DataFrame) -> Iterator[Block]:
    clean = scores[scores["test_set"] == "untouched"]
    networks = scores["model"].isin(_NETWORKS) & (scores["limit"].nunique() > 1)
    clean_networks = clean[networks[clean.index]]
    gained = gains(clean_networks)
    yield _helps(gained)
    yield _target_most(gained)
    yield _vulnerable(clean[clean["limit"] == 0])
    yield _loses_information(logs(clean_networks))
    yield _contaminated(scores[networks & (scores["test_set"] == "contaminated")])


def _helps(gained: pd.DataFrame) -> Block:
    claim = _claim(
        "Clipping noisy training rows improves a network's fit to clean test rows",
        "Unclipped MSE over that at the limit chosen on validation rows",
        "§5",
    )
    sites = [
        f"{with_interval(gain)} with {NAMES[site]}"
        for site, rows in gained.groupby("noise_site", sort=False)
        if (gain := factor(rows, "mse"))
    ]
    needs = "networks under noise, with and without clipping"
    return verdict(claim, factor(gained, "mse"), f"It is {listing(sites)}.", needs)


def _target_most(gained: pd.DataFrame) -> Block:
    claim = _claim(
        "Clipping helps especially when the noise is in the target",
        "Its gain there over its gain with noise in the inputs",
        "§5",
    )
    target, inputs = (gained[gained["noise_site"] == site] for site in ("target", "features"))
    ratio = mse_ratio(target, inputs, "noise_site")
    also = "Against the noise-free fit, the paper itself finds that it helps the inputs most."
    return verdict(claim, ratio, also, needs="clipping at both of those sites")


def _vulnerable(unclipped: pd.DataFrame) -> Block:
    claim = _claim(
        "A Gaussian process is more vulnerable to outliers than networks are",
        "The factor by which noise raises its MSE, over that of the networks",
        "abstract",
    )
    rise = harm(unclipped)
    gp, networks = rise[rise["model"] == "exact_gp"], rise[rise["model"].isin(_NETWORKS)]
    needs = "exact_gp and a network, with and without noise"
    return verdict(claim, mse_ratio(gp, networks, "label"), needs=needs)


def _loses_information(networks: pd.DataFrame) -> Block:
    rows = networks[(networks["noise_site"] == "features") & (networks["limit"] > 0)]
    # The paper's errors first fall and then rise, so the lowest limit is no fair reference.
    low, high = rows["limit"].drop_duplicates().quantile([0.5, 1], interpolation="lower")
    claim = _claim(
        "A reservation: heavy clipping loses information, and harms a network's fit",
        f"With noise in the inputs, MSE at a limit of {high:g} over that at {low:g}",
        "§5",
    )
    if rows["limit"].nunique() < 3:
        return verdict(claim, None, needs="noise in the inputs, and three limits above 0")
    heavy, light = (rows[rows["limit"] == limit] for limit in (high, low))
    return verdict(claim, mse_ratio(heavy, light, "limit"))


def _contaminated(networks: pd.DataFrame) -> Block:
    claim = _claim(
        "A reservation: if test targets are noisy too, clipping does not lower the MSE",
        "Unclipped over clipped MSE on those rows",
        "§6",
    )._replace(above=-np.inf, below=ERROR_MARGIN[1], within=None)
    rows = networks[networks["noise_site"].isin(["target", "both"])]
    median = factor(gains(rows, "median_ae"), "median_ae")
    if median is None:
        return verdict(claim, None, needs="networks with noise in the target, and clipping")
    detail = f"That MSE is erratic. For the median error, the factor is {with_interval(median)}."
    return verdict(claim, factor(gains(rows), "mse"), detail)

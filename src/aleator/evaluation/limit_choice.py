"""Choosing a clipping limit: honestly on validation rows, or as an oracle on test rows."""

import pandas as pd

CONDITION = ["dataset", "omitted", "n_samples", "noise_site", "noise_fraction", "test_set", "label"]


def by_choice(scores: pd.DataFrame) -> pd.DataFrame:
    """For each condition and seed, its "unclipped", "chosen" and "oracle" row, named in `choice`.

    The chosen limit has the lowest mean absolute error on the noisy validation rows. Under Cauchy
    noise that error has no expectation, but its difference between two fits is bounded by the
    difference of their predictions, so the comparison is sound. Squared errors would not do.
    """
    ordered = scores.sort_values("limit", kind="stable", ignore_index=True)
    parts = [ordered[ordered["limit"] == 0].assign(choice="unclipped")]
    for choice, loss in (("chosen", "validation_mae"), ("oracle", "mse")):
        best = ordered.dropna(subset=loss).groupby([*CONDITION, "seed"], sort=False)[loss].idxmin()
        parts.append(ordered.loc[best].assign(choice=choice))
    return pd.concat(parts, ignore_index=True)


def relative_efficiency(scores: pd.DataFrame, clean_reference: bool = False) -> pd.DataFrame:
    """The scores with Eq. 23 of the Winsorization paper: unclipped MSE over clipped MSE.

    With `clean_reference`, the unclipped MSE is that of the fit without noise.
    """
    reference, keys = scores[scores["limit"] == 0], [*CONDITION, "seed"]
    if clean_reference:
        reference = reference[reference["noise_site"] == "none"]
        keys = [*CONDITION[:3], "label", "seed"]
    joined = scores.merge(reference[[*keys, "mse"]], on=keys, suffixes=("", "_reference"))
    return joined.assign(efficiency=joined["mse_reference"] / joined["mse"])

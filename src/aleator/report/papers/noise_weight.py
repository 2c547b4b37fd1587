"""What the weight of HVBLL's noise prior, `noise_prior_rows`, does to the noise that it learns."""

import pandas as pd

from aleator.data.settings import ToySettings
from aleator.evaluation.comparison import contrast, effect
from aleator.models.settings import LastLayerSettings
from aleator.report.page.blocks import Block
from aleator.report.page.tables import interval_columns, table
from aleator.report.papers.toys import with_noise_fits
from aleator.report.results import StudyResults

# A number for the chosen weight, which sorts after the given ones.
_CHOSEN = float("inf")


def weights(results: StudyResults) -> Block:
    scores, fixed = results.scores, LastLayerSettings().noise_prior_rows
    cells = [results.cell(key) for key in scores["key"]]
    given = [cell.method.settings["noise_prior_rows"] for cell in cells]
    scores = scores.assign(weight=[_CHOSEN if rows == "choose" else rows for rows in given])
    columns = {"nll": "NLL", "coverage_90": "90 % coverage"}
    caption = (
        "Test scores at each weight of the noise prior. By default it is chosen on held-out "
        f"training rows. The studies that compare models fix it at {fixed:g}."
    )
    generated = all(isinstance(cell.variant.dataset.settings, ToySettings) for cell in cells)
    if generated:
        scores = with_noise_fits(results, scores)
        columns |= {"slope": "Slope", "quiet_coverage": "Coverage, quiet third"}
        columns |= {"noisy_coverage": "Coverage, noisy third"}
        caption += (
            " The slope is between the logarithms of learned and true noise: 1 for a perfect fit, "
            "and less where the noise is flattened. Thirds are of the test rows, by true noise."
        )
    usual, records = scores[scores["weight"] == fixed], []
    for axes, rows in scores.groupby(["n_samples", "weight"] if generated else ["weight"]):
        record = {"Training rows": axes[0]} if generated else {}
        record |= {"Weight (rows)": "Chosen" if axes[-1] == _CHOSEN else f"{axes[-1]:,.0f}"}
        record |= rows[list(columns)].mean().rename(columns).to_dict()
        if axes[-1] != fixed and (rise := effect(contrast(rows, usual, "nll", "label"), "nll")):
            record |= interval_columns(f"NLL less that at {fixed:g}", rise)
        records.append(record)
    return table(pd.DataFrame(records), caption)

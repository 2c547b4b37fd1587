"""What the weight of HVBLL's noise prior, `noise_prior_rows`, does to the noise that it learns."""

import pandas as pd

from aleator.data.settings import ToySettings
from aleator.evaluation.comparison import contrast, effect
from aleator.models.settings import HvbllSettings
from aleator.report.page.blocks import Block
from aleator.report.page.tables import interval_columns, table
from aleator.report.papers.toys import with_noise_fits
from aleator.report.results import StudyResults


def weights(results: StudyResults) -> Block:
    scores, default = results.scores, HvbllSettings().noise_prior_rows
    cells = [results.cell(key) for key in scores["key"]]
    scores = scores.assign(weight=[cell.method.settings["noise_prior_rows"] for cell in cells])
    columns = {"nll": "NLL", "coverage_90": "90 % coverage"}
    caption = f"Test scores at each weight of the noise prior. The default is {default:g} rows."
    generated = all(isinstance(cell.variant.dataset.settings, ToySettings) for cell in cells)
    if generated:
        scores = with_noise_fits(results, scores)
        columns |= {"slope": "Slope", "quiet_coverage": "Coverage, quiet third"}
        columns |= {"noisy_coverage": "Coverage, noisy third"}
        caption += (
            " The slope is between the logarithms of learned and true noise: 1 for a perfect fit, "
            "and less where the noise is flattened. Thirds are of the test rows, by true noise."
        )
    usual, records = scores[scores["weight"] == default], []
    for axes, rows in scores.groupby(["n_samples", "weight"] if generated else ["weight"]):
        record = {"Training rows": axes[0]} if generated else {}
        record |= {"Weight (rows)": f"{axes[-1]:,.0f}"}
        record |= rows[list(columns)].mean().rename(columns).to_dict()
        if axes[-1] != default and (rise := effect(contrast(rows, usual, "nll", "label"), "nll")):
            record |= interval_columns("NLL less the default's", rise)
        records.append(record)
    return table(pd.DataFrame(records), caption)

"""A small table of test results, as an engineer might have."""

import numpy as np
import pandas as pd


def specimens(rows=60, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "specimen": [f"S{i:03}" for i in range(rows)],
            "tested": pd.date_range("2024-01-03", periods=rows, freq="3D"),
            "resin": rng.choice(["epoxy", "vinyl ester", "PEEK"], rows),
            "load (N)": rng.uniform(800, 5200, rows).round(1),
            "thickness": rng.uniform(1, 4, rows).round(2),
        }
    )
    mean = 100 + 20 * frame["thickness"] + 10 * (frame["resin"] == "PEEK")
    frame["strength"] = (mean + frame["thickness"] ** 1.5 * rng.normal(size=rows)).round(2)
    frame.loc[5, "load (N)"] = np.nan
    return frame

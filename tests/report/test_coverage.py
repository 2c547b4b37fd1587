import numpy as np
import pandas as pd

from aleator.data.table import Table
from aleator.report.page.assembly import _scoring_notes
from aleator.report.sections.coverage import subsets, where_it_fails
from project import small_study
from samples import specimens


def test_a_label_and_a_group_whose_intervals_fail_are_named_and_no_other():
    rng, rows = np.random.default_rng(0), np.arange(600)
    label, group = rng.random(600) < 0.05, rows // 20
    extras = {"group": group, "group_name": np.char.add("<lot>", group.astype(str))}
    data = Table(label[:, None].astype(float), rows, ("resin = peek",), "y", extras)
    inside = rng.random(600) < np.where(label | (group == 7), 0.3, 0.93)
    held = pd.DataFrame({"median": rng.normal(size=600), "covered": inside.astype(float)})
    frame = subsets(data, held)
    assert set(frame.index[frame["fails"]]) == {"resin = peek", "group <lot>7"}
    assert "group &lt;lot&gt;7" in next(where_it_fails(data, held)).html


def test_a_study_scores_all_models_on_the_same_piles_with_the_tables_weights(project):
    frame = specimens(200).assign(trust=[1, 1e-6] * 100)
    frame["strength"] = np.where(frame["trust"] == 1, (frame["strength"] - 150).clip(0), 900)
    frame.to_csv(project.folder / "t.csv", index=False)
    bounded = {
        "model": "bayesian_ridge",
        "label": "bounded",
        "settings": {"target_bounds": "infer"},
    }
    study = small_study(cases=[{"dataset": "t"}], models=["bayesian_ridge", bounded])
    project.configure(
        study, datasets={"t": {"path": "t.csv", "target": "strength", "weight": "trust"}}
    )
    scores = project.score()
    assert set(scores["nll_piles"]) == {"0"}
    assert scores["mae"].max() < 8
    nll = scores.groupby("label")["nll"].mean()
    assert 0 < nll["bounded"] < nll["bayesian_ridge"]


def test_many_tables_share_one_note_of_each_kind():
    scores = pd.DataFrame(
        {
            "dataset": ["fires", "wine", "steel"],
            "nll_piles": ["0", "3 4 5 6 7", ""],
            "beyond_bounds": [0.1, 0, 0.2],
        }
    ).assign(status="done", label="auto")
    piles, bounds = _scoring_notes(scores)
    assert "0 in fires; 3 to 7 in wine." in piles
    assert "auto in fires; auto in steel." in bounds

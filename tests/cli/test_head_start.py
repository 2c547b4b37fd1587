import numpy as np
import pandas as pd

from aleator.cli.comparison import _train_ahead, comparison_config
from aleator.data.settings import TableSettings
from aleator.study.config.files import parse_config
from aleator.study.jobs.scoring import score_study
from aleator.study.planning.plan import Plan
from aleator.tables.reading import read_training_table


def test_a_ranking_comes_early_and_only_contenders_get_a_learning_curve(tmp_path, capsys):
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, 90)
    path, work = tmp_path / "t.csv", tmp_path / "work"
    pd.DataFrame({"x": x, "y": x**2 + rng.normal(size=90) / 3}).to_csv(path, index=False)
    settings = TableSettings(path=path, target="y")
    reading = read_training_table(path, settings, settings)
    config = comparison_config(settings, reading, ["gp_matern", "extra_trees", "bayesian_ridge"])
    config["studies"][0]["seeds"] = 5

    chosen = _train_ahead(config, work, 1, every_model=False)

    said = capsys.readouterr().err
    assert "Ranking so far for y in t.csv, by NLL: gp_matern" in said
    assert "Warning" not in said
    plan = Plan(parse_config(chosen | {"results": work}))
    scores = score_study(plan, plan.scored[0])
    assert (scores["status"] == "done").all()
    sizes = scores.groupby("label")["n_samples"].nunique().to_dict()
    assert sizes == {"gp_matern": 3, "extra_trees": 3, "bayesian_ridge": 1, "constant": 3}

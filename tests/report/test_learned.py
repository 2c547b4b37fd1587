import numpy as np
import pandas as pd

from aleator.report.sections import learned
from aleator.study.config.files import parse_config
from aleator.study.jobs.preparing import prepare
from aleator.study.planning.plan import Plan


def test_the_model_that_a_comparison_explains_has_the_tables_bounds(tmp_path):
    x = np.linspace(0, 1, 40)
    pd.DataFrame({"x": x, "y": 99 * x**3}).to_csv(tmp_path / "t.csv", index=False)
    table = {"path": str(tmp_path / "t.csv"), "target": "y", "bounds": [0, 100]}
    study = {"name": "s", "cases": [{"dataset": "t"}], "models": ["bayesian_ridge"], "seeds": 1}
    config = {"studies": [study], "datasets": {"t": table}, "results": tmp_path}
    (cell,) = Plan(parse_config(config)).all_cells()
    prepare(cell.variant.dataset)
    lower, _ = learned.fitted_to_table(cell).predict(x[:, None]).interval(0.9)
    assert lower.min() >= 0

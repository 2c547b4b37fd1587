"""Cells that outlive the code which made them."""

import pytest

from aleator.study.store.cells import Store
from project import small_study

LAST = "    target_bounds: Bounds = None\n"


def test_a_cell_says_what_it_is(trained):
    summaries = [Store(trained.results).summary(key) for key in trained.stored()]
    cell = min(summaries, key=lambda summary: summary.cell)
    assert cell.axes.items() >= {"dataset": "concrete_rounded", "n_samples": 50, "seed": 0}.items()
    assert cell.settings["model"]["name"] == "bayesian_ridge"
    assert cell.settings["split"]["test_fraction"] == 0.2


def test_an_added_setting_is_no_difference_at_the_value_that_keeps_the_old_behaviour(trained):
    added = "    shrink: Annotated[float, Added(before=0.0)] = 0.0\n"
    trained.edit("src/aleator/models/settings.py", LAST, LAST + added)
    trained.configure(small_study(), reuse_older_cells=True, models={"constant": {"shrink": 1}})
    assert [cell.split()[0] for cell in trained.train()] == ["constant"] * 2
    scores = trained.score()
    assert list(scores["older_code"]) == list(scores["model"] == "bayesian_ridge")


def test_a_cell_whose_rows_have_changed_is_not_reused(trained):
    trained.edit(
        "src/aleator/data/sets/bundled.py", "Table(values[:, :-1],", "Table(values[:, 1:-1],"
    )
    trained.configure(small_study(), reuse_older_cells=True)
    assert "read or split differently" in trained.run("--until", "score", succeeds=False).output
    assert len(trained.train()) == 4


@pytest.mark.slow
def test_an_edit_of_an_own_model_is_a_difference(project):
    model = "from sklearn.linear_model import BayesianRidge as Mine\n"
    (project.folder / "mine.py").write_text(model)
    project.configure(small_study(models="mine.py:Mine", seeds=1), reuse_older_cells=True)
    project.train()
    (project.folder / "mine.py").write_text(model.replace("BayesianRidge", "ARDRegression"))
    assert len(project.train()) == 1

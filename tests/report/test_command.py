import shlex

from aleator.models.settings import INFERRED_SCALE
from aleator.report.sections.command import fit_command
from aleator.study.config.files import parse_config
from aleator.study.planning.plan import Plan
from project import small_study


def command(path, model, **table):
    path.write_text("x,y,z,lot\n" + "".join(f"{n},{n % 7},{n % 5},{n % 9}\n" for n in range(60)))
    datasets = {"mine": {"path": str(path), "target": "y"} | table}
    study = small_study(cases=[{"dataset": "mine"}], models=[model])
    plan = Plan(parse_config({"studies": [study], "datasets": datasets}))
    return shlex.split(fit_command(next(iter(plan.all_cells()))))


def test_the_command_repeats_what_was_said_of_the_table(tmp_path):
    path = tmp_path / "it's $mine.csv"
    words = command(path, "auto", group="lot", other_targets=["z"], bounds=[0, None])
    flags = "--target y --target z --group lot --bounds 0.0 none --model auto --out"
    assert words == ["aleator", "fit", str(path), *flags.split(), "it's $mine.aleator"]


def test_there_is_no_command_for_settings_that_it_would_not_repeat(tmp_path):
    model = {"model": "hvbll", "settings": {"epochs": 3}}
    assert command(tmp_path / "t.csv", model) == []


def test_a_rival_keeps_the_link_that_it_was_compared_with(tmp_path):
    model = {"model": "hvbll", "settings": INFERRED_SCALE}
    assert "--infer-scale" in command(tmp_path / "t.csv", model)

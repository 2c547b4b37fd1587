"""The line under the report's title."""

from aleator.report.page.scope import not_run, overlap, scope
from aleator.study.config.files import parse_config
from aleator.study.planning.plan import Plan
from project import small_study


def plan(*studies, **keys):
    return Plan(parse_config({"studies": list(studies), "name": "mine.yaml", **keys}))


def test_it_names_the_config_its_seeds_and_the_studies_that_were_chosen():
    studies = small_study(), small_study(name="other", seeds=3)
    assert scope(plan(*studies), 10) == (
        "mine.yaml: 10 fitted models, with 2 to 3 seeds for each model and case."
    )
    assert scope(plan(*studies, only=["other"]), 6) == (
        "mine.yaml, only other: 6 fitted models, with 3 seeds for each model and case."
    )
    assert not_run(plan(*studies)) == ""


def test_a_part_of_the_papers_studies_is_called_a_slice():
    part = plan(small_study(extends="uci", name="uci", cases=[{"dataset": "airfoil"}]))
    assert "a slice of the papers' studies: 1 case of" in scope(part, 4)
    assert not_run(part).startswith("Studies not run: ERA5 temperatures; Composite laminate")


def test_a_bundled_copy_is_no_case_of_the_papers_but_shares_the_development_rows():
    copy = plan(small_study(extends="uci", name="uci", models="hvbll"))
    assert "slice" not in scope(copy, 2)
    assert "developed on other splits of concrete." in overlap(copy, copy.studies["uci"])


def test_a_study_that_needs_the_network_goes_by_its_title():
    offline = plan(small_study(), "era5", offline=True)
    assert not_run(offline) == "Missing what needs the network: ERA5 temperatures."

import subprocess
import sys

import pytest

from aleator.core.errors import InputError
from aleator.study.config.files import load_config, parse_config, read_yaml
from aleator.study.planning import keys
from aleator.study.planning.cells import _method
from aleator.study.planning.keys import analyse, files_digest
from aleator.study.planning.plan import Plan
from aleator.study.store.cells import Summary
from project import ROOT, small_study


def plan(*studies, **config):
    return Plan(parse_config({"studies": list(studies)} | config))


def case(**fields):
    return small_study(cases=[{"dataset": "airfoil"} | fields])


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"mirror": []}, 'unknown key "mirror". Did you mean "mirrors"'),
        ({"mirrors": "nowhere"}, "nowhere is not a folder"),
        ({"studies": ["ucii"]}, 'Did you mean "uci"'),
        ({"studies": [small_study(seed=3)]}, 'Did you mean "seeds"'),
        ({"studies": [small_study(seeds=0)]}, "seeds: .*at least 1"),
        ({"studies": [small_study(models=["hvbl"])]}, 'no model "hvbl". Did you mean "hvbll"'),
        ({"studies": [small_study(models=["vbll", "vbll"])]}, "its own label"),
        ({"studies": [small_study(networks={"epoch": 3})]}, 'Did you mean "epochs"'),
        ({"studies": [small_study(notebook="bench")]}, 'Did you mean "benchmark"'),
        ({"studies": [small_study(), small_study()]}, "two studies are named"),
        ({"studies": [case(dataset="airfol")]}, 'no data set "airfol". Did you mean "airfoil"'),
        ({"studies": [case(sizes=[2000])]}, "1,503 rows.*at most 1,503"),
        ({"studies": [case(omitted=[[5]])]}, "no input 5.*from 0 to 4"),
        ({"studies": [case(omitted=[[-1]])]}, "no input -1"),
        ({"studies": [case(omitted=[[0, 1, 2, 3, 4]])]}, "leaves none"),
        ({"models": {"hvbll": {"epoch": 3}}}, 'hvbll.*Did you mean "epochs"'),
        ({"models": {"hvbll": {"epochs": -1}}}, "epochs: .*greater than 0, not -1"),
        ({"sources": {"airfoil": {"sha256": "abc"}}}, "sources.airfoil: sha256"),
    ],
)
def test_a_mistake_in_the_config_is_named_with_its_remedy(config, message):
    with pytest.raises(InputError, match=message):
        Plan(parse_config({"studies": [small_study()]} | config))


@pytest.mark.parametrize("path", sorted((ROOT / "config").glob("*.yaml")), ids=lambda p: p.name)
def test_shipped_configs_plan_without_numpy_torch_or_scikit_learn(path):
    code = (
        "import sys; from pathlib import Path; from aleator.study.planning import plan;"
        "from aleator.study.config import files;"
        "import aleator.study.jobs.receipts, aleator.study.planning.resources;"
        f"p = plan.Plan(files.load_config([Path({str(path)!r})]));"
        "assert p.stamp_path and 0 < len(p.batches) < 1500;"
        "assert not {'numpy', 'torch', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_two_studies_share_their_common_cells():
    both = plan(small_study(), small_study(name="other", seeds=3))
    assert sum(len(batch.cells) for batch in both.batches.values()) == 6


def test_grouping_changes_jobs_and_no_key():
    few, many = (plan(small_study(), jobs={"group_by": axes}) for axes in ([], ["model", "seed"]))
    assert (len(few.batches), len(many.batches)) == (1, 4)
    assert [c.key for c in few.all_cells()] == [c.key for c in many.all_cells()]


def test_spelling_out_a_default_changes_no_key():
    study = small_study(models=["extra_trees"])
    spelt = plan(study, models={"extra_trees": {"min_leaf_rows": 1}})
    assert list(plan(study).batches) == list(spelt.batches)


def test_a_saved_plan_loads_with_the_same_paths(tmp_path):
    original = plan("uci", case(sizes="all"), results=tmp_path)
    original.save()
    assert Plan.load(original.path).stamp_path == original.stamp_path


SOURCE = b'''
def f(x: int, *, y=b"") -> str:
    """Docstring."""
    return f"{x:>{y}} {x!r}\\N{DEGREE SIGN}" + "a" "b"  # comment
class A: z = [1, 1.0, None]
'''


def test_the_hash_of_code_is_the_same_on_every_python_version():
    # Computed with Python 3.11, 3.12 and 3.13.
    assert analyse(SOURCE)[0] == "85e1075619b89842d086e965"


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        (b"Docstring", b"Other words", True),
        (b"# comment", b"", True),
        (b'"a" "b"', b"(\n'ab')", True),
        (b"1.0", b"1", False),
        (b"!r", b"", False),
        (b"None", b"0", False),
    ],
)
def test_the_hash_of_code_follows_what_it_does(old, new, same):
    assert (analyse(SOURCE.replace(old, new))[0] == analyse(SOURCE)[0]) == same


def test_a_remembered_hash_serves_only_the_code_and_the_hasher_that_gave_it(tmp_path, monkeypatch):
    analysed = []
    monkeypatch.setattr(keys, "PACKAGE", tmp_path)
    monkeypatch.setattr(keys, "analyse", lambda source: analysed.append(source) or analyse(source))
    monkeypatch.setattr(sys, "dont_write_bytecode", False)

    def in_a_new_job(source):
        (tmp_path / "part.py").write_bytes(source)
        keys._remembered.cache_clear()
        assert keys.our_module("aleator.part") == (analyse(source)[0], ["os"])
        return len(analysed)

    assert [in_a_new_job(b"import os; x = %d" % x) for x in (1, 1, 2, 2)] == [1, 1, 2, 2]
    monkeypatch.setattr(keys, "_ANALYSER", "another")
    assert in_a_new_job(b"import os; x = 2") == 3
    (file,) = tmp_path.glob("__pycache__/*.json")
    file.write_text("{")
    assert in_a_new_job(b"import os; x = 2") == 4


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_study_saved_on_windows_reads_the_same(tmp_path, encoding):
    original = ROOT / "config/studies/uci.yaml"
    (tmp_path / "uci.yaml").write_text(original.read_text(), encoding, newline="\r\n")
    assert read_yaml(tmp_path / "uci.yaml") == read_yaml(original)


@pytest.mark.parametrize("name", ["cpu", "cuda"])
def test_the_conda_environments_follow_the_constraints(name):
    *_, torch, pip = read_yaml(ROOT / f"envs/{name}.yaml")["dependencies"]
    assert (
        f"torch=={torch.partition('=')[2]}" in (ROOT / "envs/constraints.txt").read_text().split()
    )
    assert "--constraint constraints.txt" in pip["pip"]


def requests(planned):
    return [planned.sizing.request(batch) for batch in planned.batches.values()]


def test_a_larger_batch_asks_for_more_memory_and_time():
    (small,), (large,) = (
        requests(plan(small_study(cases=[{"dataset": "power", "sizes": n}], models="gp_matern")))
        for n in (100, 9000)
    )
    assert large.megabytes > small.megabytes + 8e-6 * 7200**2
    assert large.minutes > small.minutes


@pytest.mark.parametrize("settings", ["gpus=true", "gpus=false", "cluster={max_minutes: 480}"])
def test_the_papers_jobs_fit_the_limit_by_their_own_estimates(settings, tmp_path):
    planned = Plan(load_config([ROOT / "config/paper.yaml"], [settings, f"results={tmp_path}"]))
    asked = requests(planned)
    assert max(request.minutes for request in asked) <= planned.config.cluster.max_minutes
    assert all(request.megabytes >= 8000 for request in asked if request.gpu)
    assert len(asked) < 1400
    cells = [cell.address for batch in planned.batches.values() for cell in batch.cells]
    assert sorted(cells) == sorted({cell.address for cell in planned.all_cells()})


def test_the_paper_size_study_trains_the_papers_models_as_the_papers_config_does():
    def methods(name, study):
        cells = Plan(load_config([ROOT / f"config/{name}.yaml"], [f"only={study}"])).cells[study]
        return {cell.method.label: cell.method.id for cell in cells}

    whole, small = methods("paper", "uci"), methods("paper_size", "paper_size")
    for label in ("hvbll", "vbll", "ldbll", "mc_dropout", "pnn", "swag", "dvi", "mdn"):
        assert small[label] == whole[label] != small[f"{label} short"], label


@pytest.mark.parametrize("name", ["config", "full", "paper", "paper_size", "search", "test"])
def test_hvbll_chooses_no_setting_in_a_study_with_rivals_or_claims(name):
    config = load_config([ROOT / f"config/{name}.yaml"])
    choosing = {
        study.name
        for study in config.studies
        for choice in study.models
        for each in choice.varied()
        if _method(each, choice.family, study, config).settings.get("noise_prior_rows") == "choose"
    }
    assert choosing <= {"noise_weight", "noise_weight_uci"}


def test_a_model_may_have_fewer_seeds_and_a_study_may_skip_its_middle_sizes():
    cases = [{"dataset": "airfoil", "sizes": [200, 50, 100]}]
    models = ["constant", {"model": "lasso", "seeds": 1}]
    cells = plan(small_study(cases=cases, models=models, middle_sizes=False)).all_cells()
    assert {(c.method.label, c.variant.recipe.seed, c.variant.recipe.n_samples) for c in cells} == {
        (label, seed, size)
        for label, seed in [("constant", 0), ("constant", 1), ("lasso", 0)]
        for size in (50, 200)
    }


def test_the_timing_of_a_stored_cell_replaces_the_estimate(tmp_path):
    def planned():
        return plan(small_study(models="constant", seeds=31), results=tmp_path)

    first = planned()
    assert [request.minutes for request in requests(first)] == [11]
    cell = next(iter(first.all_cells()))
    summary = Summary("done", str(cell), 3600, 2, "cpu", {}, cell.ingredients(), {}, {}, 1, [])
    first.store.write(cell.key, summary, {})
    minutes = [request.minutes for request in requests(planned())]
    assert minutes == pytest.approx([1330, 1330, 970], abs=1)


def test_only_keeps_the_named_studies_and_those_that_they_summarise():
    def names(only):
        config = {"studies": ["hvbll_summary", "uci", "toys", "ncep"], "only": only}
        return [study.name for study in parse_config(config).studies]

    assert names("toys") == ["toys"]
    assert names(["hvbll_summary"]) == ["hvbll_summary", "uci", "ncep"]
    with pytest.raises(InputError, match='Did you mean "toys"'):
        names("toy")


def test_a_tools_cache_is_no_part_of_a_folders_code(tmp_path):
    def digest_with(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()
        return files_digest(tmp_path)

    code = digest_with("__init__.py")
    assert digest_with(".ruff_cache/0.1/entry", "page/__pycache__/blocks.pyc", ".hidden") == code
    assert digest_with("page/blocks.py") != code

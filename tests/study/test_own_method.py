"""A researcher's own model, data, metrics and claims."""

import json
import random
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import aleator
from aleator.core.errors import InputError
from aleator.evaluation.comparison import difference
from aleator.study.config.files import parse_config
from aleator.study.jobs.preparing import download, prepare, read_variants, write_variants
from aleator.study.jobs.running import run_batch
from aleator.study.jobs.scoring import score_study
from aleator.study.planning.plan import Plan
from aleator.study.planning.status import cluster_jobs
from project import ROOT, small_study
from samples import specimens

RANDOM = """
import random
import numpy as np

class Dice:
    def __init__(self, device=None, shift=0):
        import torch
        assert device == "cpu"
        self.at = shift + (random.random() + np.random.rand() + torch.rand(1).item()) / 9
    def fit(self, X, y):
        return self
    def predict(self, X, return_std=False):
        return self.at + np.random.rand(len(X)) / 9, np.ones(len(X))

def line(rows, rng, slope=1):
    x = rng.normal(size=(rows, 1))
    return x, slope * x[:, 0]

def negated(X, y, rng):
    return X, -y
"""


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    sys.modules.pop("dice", None)
    Path("dice.py").write_text(RANDOM)


def planned(**study):
    return Plan(parse_config({"studies": [small_study(**study)]}))


def keys(plan):
    return [cell.key for cell in plan.all_cells()]


def scored(**study):
    plan = planned(**study)
    for file in plan.downloads.values():
        download(file, plan.config.mirrors)
    for variants in plan.variants.values():
        prepare(variants[0].dataset)
        write_variants(variants, plan.variants_path(variants[0].dataset))
    for batch in plan.batches.values():
        run_batch(plan, batch)
    return plan, score_study(plan, plan.scored[0])


def test_the_manual_goes_from_a_torch_model_to_a_verdict_and_a_claim_trains_nothing(project):
    page = (ROOT / "docs/your-method.md").read_text()
    for kind, name in (("python", "method.py"), ("yaml", "mine.yaml")):
        (project.folder / name).write_text(re.search(f"```{kind}\n(.*?)```", page, re.S)[1])
    assert len(project.run(config="mine.yaml").trained) == 15
    exports = project.results / "exports"
    assert "both baselines & supported" in (exports / "claims.tex").read_text()
    assert "Not tuned: bayesian_ridge." in project.report()
    assert "pinball" in next(exports.glob("*own-metrics.tex")).read_text()

    rows = aleator.predictions(project.results, study="mine", label="net")
    errors = (rows["y"] - rows["mean"]).abs().groupby(rows["seed"]).mean()
    np.testing.assert_allclose(errors, project.scores().query("label == 'net'")["mae"], rtol=1e-6)
    with pytest.raises(InputError, match='Did you mean "net"'):
        aleator.predictions(project.results, label="nett")

    (project.folder / "more.py").write_text(
        "def bias(p, y):\n    return abs((y - p.mean).mean())\n"
    )
    project.edit(
        "mine.yaml", '["method.py:pinball_90"]', '["method.py:pinball_90", "more.py:bias"]'
    )
    claim = "{text: Less bias, better: net, than: constant, score: bias, margin: 9}"
    project.edit("mine.yaml", "    claims:\n", f"    claims:\n      - {claim}\n")
    assert not project.run(config="mine.yaml").trained
    assert "Less bias" in project.report()


def test_an_own_model_is_seeded_and_leaves_the_generators_as_they_were():
    x = np.arange(9.0)[:, None]
    before = random.getstate(), torch.get_rng_state()
    first, again, other = (
        aleator.Regressor("dice.py:Dice", random_state=seed).fit(x, x[:, 0]).predict(x)
        for seed in (1, 1, 2)
    )
    assert (first == again).all()
    assert (first != other).all()
    assert random.getstate() == before[0]
    assert torch.equal(torch.get_rng_state(), before[1])


def test_a_key_follows_editable_code_and_dependencies_and_not_the_spelling_of_a_path(monkeypatch):
    Path("code/lab").mkdir(parents=True)
    for file in ("code/lab/__init__.py", "code/lab/inner.py", "table.txt"):
        Path(file).write_text("A = 1")
    monkeypatch.syspath_prepend(Path("code").absolute())
    Path("wrap.py").write_text("from lab.inner import A\nfrom dice import Dice")

    def key(path="wrap.py"):
        return keys(
            planned(models=[{"model": f"{path}:Dice", "depends_on": ["table.txt", "numpy"]}])
        )[0]

    found = [key()]
    assert key("./wrap.py") == key(Path("wrap.py").absolute()) == found[0]
    for file in ("code/lab/inner.py", "table.txt"):
        Path(file).write_text("A = 2")
        found.append(key())
    assert len(set(found)) == 3
    with pytest.raises(InputError, match='"absent" is no file'):
        planned(models=[{"model": "wrap.py:Dice", "depends_on": "absent"}])


def test_a_notebook_runs_again_after_an_edit_of_its_helper():
    Path("page.py").write_text("# %%\nimport helper\n")
    paths = set()
    for text in ("A = 1", "A = 2"):
        Path("helper.py").write_text(text)
        plan = planned(notebook="page.py")
        paths.add(plan.notebook_path(plan.scored[0]))
    assert len(paths) == 2


def test_an_own_model_asks_for_what_it_is_given():
    asked = {"model": "dice.py:Dice", "device": "cuda", "minutes": 7, "megabytes": 1234}
    (job,) = (job for job in cluster_jobs(planned(models=[asked])) if job["rule"] == "train")
    assert (job["gpu"], job["minutes"], job["megabytes"]) == (True, 7, 1234)
    assert keys(planned(models=[asked])) == keys(planned(models=["dice.py:Dice"]))


@pytest.mark.parametrize("validation", [0, 0.2])
def test_tuning_finds_the_setting_and_fits_as_if_it_had_been_given(validation):
    tuned = {"model": "dice.py:Dice", "label": "tuned", "tune": {"shift": [5, 0, -5]}}
    given = {"model": "dice.py:Dice", "label": "given", "settings": {"shift": 0}}
    scores = scored(models=[tuned, given], validation_fraction=validation)[1].set_index("label")
    assert set(scores.loc["tuned", "tuned"]) == {"shift=0"}
    assert list(scores.loc["tuned", "nll"]) == list(scores.loc["given", "nll"])


def test_own_data_is_new_for_each_seed_and_its_code_is_in_the_keys():
    study = {"cases": [{"dataset": "dice.py:line", "sizes": 40, "settings": {"slope": 3}}]}
    study |= {"models": "constant", "corruption": "dice.py:negated"}
    plan, scores = scored(**study)
    (variants,) = plan.variants.values()
    first, second = read_variants(variants, plan.variants_path(variants[0].dataset))
    for name, slope in (("training", -3), ("untouched", 3), ("contaminated", -3)):
        np.testing.assert_allclose(first[name].y, slope * first[name].x[:, 0])
    assert not set(first["training"].y) & set(second["training"].y)
    assert (scores["overlap"] == 0).all()
    Path("dice.py").write_text(RANDOM.replace("-y", "y + 1"))
    assert not set(keys(planned(**study))) & set(keys(plan))


def test_one_split_repeated_gets_its_interval_from_the_rows_and_a_copy_is_known():
    Path("tables").mkdir()
    for name in ("a", "b"):
        specimens().to_csv(f"tables/{name}.csv", index=False)
    split = {"train": list(range(30)), "test": list(range(30, 60))}
    Path("splits.json").write_text(json.dumps(dict.fromkeys("ab", [split] * 3)))
    scores = scored(folder="tables", splits="splits.json", seeds=3)[1]
    both, one = (
        difference(s, "nll", "constant", "bayesian_ridge")
        for s in (scores, scores[scores["dataset"] == "a"])
    )
    assert tuple(both) == pytest.approx(tuple(one))
    parts = pd.DataFrame({r.label: json.loads(r.row_parts)["nll"] for r in scores.itertuples()})
    gaps = parts["constant"] - parts["bayesian_ridge"]
    assert (one.mean, one.upper - one.mean) == pytest.approx(
        (gaps.mean(), 2.262 * gaps.sem()), rel=1e-3
    )


@pytest.mark.parametrize(
    ("study", "words"),
    [
        ({"extends": "uci", "seeds": "many"}, "^Config: studies: seeds"),
        ({"extends": "uci", "sedes": 3}, '^Config: studies: unknown key "sedes"'),
        ({"extends": "child.yaml", "seeds": 3}, "^[^:]*parent.yaml: test_fraction"),
        (
            small_study(claims=[{"text": "", "better": "ridge", "than": "constant"}]),
            'no label "ridge"',
        ),
        (small_study(models=[{"model": "hvbll", "tune": {"epoch": [1]}}]), 'Did you mean "epochs"'),
        (small_study(metrics="dice.py:nll"), "Rename the function"),
    ],
)
def test_a_mistake_is_named_where_it_is(study, words):
    Path("parent.yaml").write_text("{extends: uci, test_fraction: 9}")
    Path("child.yaml").write_text("{extends: parent.yaml, folds: 2}")
    with pytest.raises(InputError, match=words):
        Plan(parse_config({"studies": [study]}))

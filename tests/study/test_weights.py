"""Pretrained weights are downloaded by a rule, and never by a training job."""

import sys
from types import SimpleNamespace

import pytest

from aleator.core.errors import InputError
from aleator.data.download import fetch_tabpfn
from aleator.study.config.files import parse_config
from aleator.study.planning.plan import Plan
from models.external.test_rivals import untrained_tabicl
from project import small_study
from servers import replying, serve


def test_a_rule_fetches_them_and_their_licence_is_named(project, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    untrained_tabicl(tmp_path / "weights")
    model = {"model": "tabicl", "settings": {"n_estimators": 1}}
    with serve(replying((200, (tmp_path / "weights").read_bytes()))) as url:
        project.configure(small_study(models=[model], seeds=1), sources={"tabicl": {"url": url}})
        run = project.run("cells")
    assert len(run.trained) == 1
    assert run.output.index("weights of tabicl: BSD") < run.output.index("Fetching tabicl")


def test_offline_they_come_from_a_mirror_or_their_model_is_left_out(tmp_path):
    (tmp_path / "tabicl-regressor-v2-20260212.ckpt").touch()
    study = small_study(models=["tabpfn", "tabicl"])
    keys = {"offline": True, "mirrors": [tmp_path], "results": tmp_path}
    plan = Plan(parse_config({"studies": [study]} | keys))
    assert {cell.method.model for cell in plan.all_cells()} == {"tabicl"}
    assert (list(plan.skipped), "tabicl" in plan.credits) == (["tabpfn"], True)


def test_weights_whose_licence_was_not_accepted_end_in_a_message(tmp_path, monkeypatch):
    library = SimpleNamespace(
        download_model=lambda *_, **__: [RuntimeError("No token.")], resolve_model_version=str
    )
    monkeypatch.setitem(sys.modules, "tabpfn.model_loading", library)
    monkeypatch.setenv("TABPFN_NO_BROWSER", "")
    with pytest.raises(InputError, match=r"TABPFN_TOKEN.*No token"):
        fetch_tabpfn(tmp_path / "weights")
    assert not list(tmp_path.iterdir())

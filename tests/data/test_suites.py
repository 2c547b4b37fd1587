"""The study broad: folders, fixed splits, a stand-in for OpenML, and its report."""

import json

import numpy as np
import pandas as pd
import pytest

from aleator.core.errors import InputError
from aleator.data.table import Table
from aleator.data.variants import make_variant
from aleator.report.sections.breadth import ratios
from aleator.study.config.files import parse_config
from aleator.study.jobs.preparing import download, prepare
from aleator.study.planning.plan import Plan
from samples import specimens
from servers import Handler, serve

FRAME = specimens().drop(columns=["specimen", "tested"])
SPLITS = [
    {"train": list(range(10 * k + 10, 60)), "test": list(range(10 * k, 10 * k + 10))}
    for k in (0, 1)
]


def variants(results, config=None, **keys):
    study = {"extends": "broad", "models": "constant", "seeds": 2} | keys
    plan = Plan(parse_config({"studies": [study], "results": results} | (config or {})))
    for file in plan.downloads.values():
        download(file, ())
    for dataset in plan.datasets.values():
        prepare(dataset)
    return [
        make_variant("t", Table.load(cell.variant.dataset.path), cell.variant.recipe)
        for cell in plan.all_cells()
    ]


def assert_on_the_splits(found):
    for rows, split in zip(found, SPLITS, strict=True):
        assert sorted(rows["training"].positions) == split["train"]
        np.testing.assert_array_equal(rows["untouched"].y, FRAME["strength"][split["test"]])
        assert rows["training"].x.shape[1] == 5


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.parquet"])
def test_a_folders_tables_keep_the_splits_of_a_file(tmp_path, name):
    (FRAME.to_parquet if "parquet" in name else FRAME.to_csv)(tmp_path / name, index=False)
    (tmp_path / "splits.json").write_text(json.dumps({"t": SPLITS}))
    keys = {"folder": tmp_path, "splits": tmp_path / "splits.json"}
    assert_on_the_splits(variants(tmp_path / "r", **keys))
    with pytest.raises(InputError, match="2 fixed splits"):
        variants(tmp_path / "r", **keys, seeds=3)
    (tmp_path / "splits.json").write_text(json.dumps({"t": [{"train": [0, 1], "test": [1]}]}))
    with pytest.raises(InputError, match="repeats a row"):
        variants(tmp_path / "r", **keys)


def test_an_archive_of_arrays_brings_its_own_splits(tmp_path):
    x, rows = np.arange(40.0)[:, None], np.arange(40).reshape(2, 20)
    np.savez(tmp_path / "t.npz", X=x, y=x, train_idx=rows, test_idx=rows[::-1])
    first, second = variants(tmp_path / "r", folder=tmp_path)
    assert list(first["untouched"].y) == sorted(second["training"].y) == list(range(20, 40))


class OpenMl(Handler):
    def do_GET(self):
        host = f"http://{self.headers['Host']}"
        source = {
            "name": "source_data",
            "data_set": {"data_set_id": "9", "target_feature": "strength"},
        }
        procedure = {
            "name": "estimation_procedure",
            "estimation_procedure": {"data_splits_url": f"{host}/s"},
        }
        data = {
            "parquet_url": f"{host}/d.pq",
            "row_id_attribute": "id",
            "ignore_attribute": ["leak"],
        }
        head = "@relation s\n" + "".join(
            f"@attribute {n} x\n" for n in ("type", "rowid", "repeat", "fold")
        )
        lines = [
            f"{use.upper()},{row},0,{k}"
            for k, s in enumerate(SPLITS)
            for use in s
            for row in s[use]
        ]
        answers = {
            "/json/task/7": {
                "task": {"task_type": "Supervised Regression", "input": [source, procedure]}
            },
            "/json/data/9": {"data_set_description": data},
        }
        files = {path: json.dumps(body).encode() for path, body in answers.items()}
        files["/s"] = "\n".join([head, "@data", *lines]).encode()
        files["/d.pq"] = FRAME.assign(id=range(60), leak=FRAME["strength"]).to_parquet()
        self.reply(200 if self.path in files else 412, files.get(self.path, b""))


def test_an_openml_task_keeps_its_splits_and_leaves_out_what_it_ignores(tmp_path):
    with serve(OpenMl) as url:
        config = {"sources": {"openml": {"url": url}}}
        assert_on_the_splits(variants(tmp_path, config, openml_tasks=7))
        with pytest.raises(InputError, match=r"task 8 .*HTTP 412"):
            variants(tmp_path, config, openml_tasks=8)


def test_a_busy_openml_is_asked_again_and_a_table_may_come_as_arff(tmp_path, monkeypatch):
    monkeypatch.setattr("aleator.data.patience._FIRST_WAIT_SECONDS", 0)
    faults = [(412, b'{"error":{"code":"107","message":"Database connection error."}}'), (429, b"")]
    faults += [(412, b"<oml:code>107</oml:code>"), (500, b"")]
    kinds = {n: f"{{{','.join(set(v))}}}" if v.dtype == "O" else "real" for n, v in FRAME.items()}
    head = "".join(f"@attribute '{name}' {kind}\n" for name, kind in kinds.items())
    table = f"@relation t\n{head}@data\n{FRAME.to_csv(index=False, header=False, na_rep='?')}"

    class Busy(OpenMl):
        def do_GET(self):
            described = {"data_set_description": {"url": f"http://{self.headers['Host']}/d.arff"}}
            files = {"/json/data/9": json.dumps(described), "/d.arff": table}
            if faults:
                self.reply(*faults.pop())
            elif self.path in files:
                self.reply(200, files[self.path].encode())
            else:
                super().do_GET()

    with serve(Busy) as url:
        config = {"sources": {"openml": {"url": url}}}
        assert_on_the_splits(variants(tmp_path, config, openml_tasks=7))
        faults += [(503, b"")] * 9
        with pytest.raises(InputError, match=r"HTTP 503.*tried 6 times"):
            variants(tmp_path, config, openml_tasks=8)


def test_a_ratio_is_a_geometric_mean_with_students_interval():
    found = ratios(pd.DataFrame({"a": [1, 10, 100], "b": [1, 20, 400]}), "a").loc["b"]
    half = 4.3027 * np.log(2) / 3**0.5
    np.testing.assert_allclose(found[:3], 2 * np.exp([0, -half, half]), rtol=1e-4)


@pytest.mark.slow
def test_the_study_ends_in_a_report_with_published_scores_beside_ours(project):
    folder = project.folder / "tables"
    folder.mkdir()
    for seed in (0, 1):
        specimens(seed=seed).to_csv(folder / f"t{seed}.csv", index=False)
    (folder / "theirs.csv").write_text("table,oracle\nt0,0.1\nt1,0.1\n")
    keys = {"folder": "tables", "published": "tables/theirs.csv", "seeds": 2}
    study = {"extends": "broad", "models": ["bayesian_ridge", "constant"]} | keys
    project.configure(study, jobs={"group_by": []})
    project.run()
    for words in (
        "bayesian_ridge has the lowest mean CRPS over 2 tables",
        "oracle (published)",
        "fitting time",
    ):
        assert words in project.report()

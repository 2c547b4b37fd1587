import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import aleator
from aleator.cli import flags
from aleator.core.errors import InputError
from samples import specimens

FIT = ("fit", "t.csv", "--target", "strength", "--model", "bayesian_ridge", "--out", "m")
COMPARE = ("compare", "t.csv", "--target", "strength", "--out", "o")
PREDICT = ("predict", "m", "new.csv", "--out", "p.csv")


def test_noise_prints_only_json(run):
    result = json.loads(
        run("noise", "t.csv", "--target", "strength", "--drop", "tested", "--json")[1]
    )
    assert (result["rows"], result["inputs"]) == (60, ["resin", "load (N)", "thickness"])
    assert result["target_mean"] == pytest.approx(specimens()["strength"].mean())
    assert 0 < result["e_noise"] < result["v_mean"]


def test_predict_matches_columns_by_name_and_keeps_rows_in_order(run):
    assert run(*FIT)[0] == 0
    new = specimens(seed=1).drop(columns="strength").head(8)
    new.loc[:, ["load (N)", "thickness", "tested"]] = 3000.0, 2.5, pd.Timestamp("2024-03-01")
    new.loc[2, "thickness"], new.loc[4, "resin"], new.loc[6, "load (N)"] = 9.0, "bamboo", np.nan
    new.iloc[:, ::-1].rename(columns=str.upper).to_csv("new.csv", sep=";", decimal=",", index=False)
    assert run(*PREDICT, "--level", "0.8", "--above", "155", "--below", "140")[0] == 0

    out = pd.read_csv("p.csv")
    mean, std = aleator.load("m").predict(new, return_std=True)
    assert out["SPECIMEN"].tolist() == new["specimen"].tolist()
    assert out["THICKNESS"].tolist() == [str(v).replace(".", ",") for v in new["thickness"]]
    np.testing.assert_allclose(out[["mean", "std"]].T, [mean, std])
    assert np.flatnonzero(out["missing_inputs"]).tolist() == [6]
    assert out["novelty"][2]
    assert np.flatnonzero(out["outside_training_range"]).tolist() == [2, 4]
    out, mean, std = out[:6], mean[:6], std[:6]  # a row with a gap is no single Gaussian
    np.testing.assert_allclose(out[["lower", "upper"]].T, stats.norm.interval(0.8, mean, std))
    np.testing.assert_allclose(np.hypot(out["aleatoric_std"], out["epistemic_std"]), std)
    np.testing.assert_allclose(out["probability_above"], stats.norm.sf(155, mean, std))
    np.testing.assert_allclose(out["probability_below"], stats.norm.cdf(140, mean, std))


def test_fit_takes_bounds_and_weights(run):
    frame = specimens().assign(trust=[1, 1e-6] * 30)
    frame["strength"] = np.where(frame["trust"] == 1, (frame["strength"] - 150).clip(0), 900)
    frame.to_csv("t.csv", index=False)
    assert run(*FIT, "--bounds", "0", "inf", "--weight", "trust")[0] == 0
    frame.drop(columns="trust").to_csv("new.csv", index=False)
    run(*PREDICT, "--above", "0")
    out = pd.read_csv("p.csv")[::2]
    assert out["lower"].min() == 0
    assert out["mean"].max() < 60
    assert out["probability_above"].mean() == pytest.approx((out["strength"] > 0).mean(), abs=0.1)
    assert "outside the bounds 0 and 100" in run(*FIT, "--bounds", "0", "100", "--as-is")[0]


def test_one_row_and_many_chunks_are_predicted_alike(run, monkeypatch):
    run(*FIT)
    monkeypatch.setattr("aleator.tables.layout.CELLS_AT_ONCE", 1)
    pd.concat([specimens()] * 80).to_csv("new.csv", index=False)
    run(*PREDICT)
    many = pd.read_csv("p.csv")["mean"].to_numpy().reshape(80, 60)
    specimens().iloc[[5]].to_csv("new.csv", index=False)
    run(*PREDICT)
    np.testing.assert_allclose(many[:, 5], pd.read_csv("p.csv")["mean"].item())


def test_parquet_is_predicted_as_the_same_rows_in_a_csv_file(run):
    run(*FIT)
    specimens().to_parquet("t.parquet")
    for name in ("csv", "parquet"):
        assert run("predict", "m", f"t.{name}", "--out", f"from_{name}.csv")[0] == 0
    pd.testing.assert_frame_equal(pd.read_csv("from_csv.csv"), pd.read_csv("from_parquet.csv"))


def test_formulas_stay_text_in_written_tables(run):
    run(*FIT)
    new = specimens().head(3).assign(**{"=1+1": ["=SUM(A1)", "-2.5", "@x"], "mean": 1})
    new.to_csv("new.csv", index=False)
    run(*PREDICT)
    out = pd.read_csv("p.csv")
    assert out["'=1+1"].tolist() == ["'=SUM(A1)", "-2.5", "'@x"]
    assert out["mean (input)"].tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (PREDICT, 'new.csv has no column "thickness"'),
        (("predict", "m", "t.csv", "--out", "./t.csv"), "would overwrite the input"),
        (("predict", "m", "t.csv", "--out", "m"), "would overwrite the input"),
        (("predict", "m", "t.csv", "--out", "p.csv", "--level", "90"), "such as 0.9"),
        (("predict", "t.csv", "m", "--out", "p.csv"), "not an Aleator model"),
        ((*FIT[:-1], "t.csv"), "would overwrite the input"),
        ((*FIT, "--model", "gp"), 'no model "gp"'),
        ((*FIT, "--model", "sklearn.linear_model:BayesianRidge"), "cannot be saved"),
        ((*FIT, "--time", "resin"), "gives no order"),
        ((*COMPARE, "--split", "group:resin"), "use --group or --time"),
        ((*COMPARE, "--split", "range:thicknes"), 'Did you mean "thickness"'),
        ((*COMPARE, "--split", "cluster"), "needs 15 and 50"),
        (("noise", "none.csv", "--target", "y"), "There is no file none.csv"),
        (
            ("compare", "t.csv", "--target", "strength", "--out", "o", "--group", "resin"),
            "3 groups",
        ),
    ],
)
def test_a_mistake_gets_a_message_and_changes_no_file(run, tmp_path, arguments, message):
    run(*FIT)
    specimens().drop(columns="thickness").to_csv("new.csv", index=False)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in run(*arguments)[0]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_init_copies_what_is_missing_and_keeps_what_is_there(run, tmp_path):
    run("init")
    (tmp_path / "config/cluster.yaml").write_text("gpus: false\n")
    assert "Kept config/cluster.yaml" in run("init")[1]
    assert (tmp_path / "config/cluster.yaml").read_text() == "gpus: false\n"
    assert "executor: slurm" in (tmp_path / "slurm/config.yaml").read_text()
    assert "would train" in run("status", "--configfile", "config/test.yaml")[1]
    jobs = json.loads(run("status", "--configfile", "config/test.yaml", "--json")[1])["jobs"]
    assert [job["rule"] for job in jobs] == ["train", "train", "estimate_noise", "score"]
    assert all(job["minutes"] > 0 < job["megabytes"] and not job["gpu"] for job in jobs)


def test_a_fit_that_fails_still_says_how_the_table_was_read(run, monkeypatch):
    def refuse(*_, **__):
        raise InputError("It cannot be fitted.")

    said = []
    monkeypatch.setattr(flags, "say", said.extend)
    monkeypatch.setattr(aleator.Regressor, "fit", refuse)
    assert "cannot be fitted" in run(*FIT)[0]
    assert any('"specimen"' in line for line in said)

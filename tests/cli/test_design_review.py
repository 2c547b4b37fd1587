import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import aleator
from aleator.cli.candidates import mixtures
from project import MIRROR

SPECIAL = MIRROR.parent / "tables/special"


def coupons(batches=range(8), seed=0):
    rng = np.random.default_rng(seed)
    batch, count = np.repeat(batches, 8), 8 * len(batches)
    frame = pd.DataFrame({"lot": [f"L{b}" for b in batch], "heat": rng.uniform(20, 80, count)})
    frame["resin"] = np.tile(["epoxy", "PEEK"], count // 2)
    noise = rng.normal(size=count) + np.repeat(rng.normal(size=len(batches)), 8)
    return frame.assign(strength=200 - frame["heat"] + 20 * (frame["resin"] == "PEEK") + noise)


@pytest.fixture
def fitted(run):
    coupons().to_csv("c.csv", index=False)
    flags = ("--target", "strength", "--group", "lot", "--model", "bayesian_ridge", "--keep-rows")
    code, out = run("fit", "c.csv", *flags, "--out", "m")
    assert code == 0
    return out


def test_fit_opens_with_the_rows_the_error_and_the_coverage(fitted):
    rows, scores, _ = fitted.splitlines()
    assert rows == "Fitted to 64 rows in 8 groups."
    # The median size of a normal error with a standard deviation of √2.
    assert float(scores.split("off by ")[1].split(". ")[0]) == pytest.approx(0.95, rel=0.4)
    assert "intervals covered" in scores


def test_fit_does_not_give_the_figures_of_a_sample_as_those_of_a_large_table(run):
    coupons(range(1000)).to_csv("c.csv", index=False)
    flags = ("--target", "strength", "--group", "lot", "--model", "bayesian_ridge", "--keep-rows")
    rows, scores, _ = run("fit", "c.csv", *flags, "--out", "m")[1].splitlines()
    assert rows == "Fitted to 8,000 rows in 1,000 groups."
    assert scores.startswith("Fits to a sample of 2,000 rows")
    assert "covered" not in scores


def test_basis_has_a_line_for_each_condition_and_names_what_limits_it(run):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"state": np.repeat(["=dry", "wet", "hot", "few"], [24, 24, 24, 6])})
    frame["lot"], frame["strength"] = np.arange(78) % 3, 100 + 2 * rng.normal(size=78)
    frame.loc[frame["state"] == "wet", "strength"] += 8 * frame["lot"] - 30
    frame.loc[50, "strength"], frame.loc[51, "state"] = 80, "HOT"
    frame.to_csv("c.csv", index=False)
    assert run("basis", "c.csv", "--target", "strength", "--group", "lot", "--out", "b")[0] == 0
    found = pd.read_csv("b/basis.csv", index_col="state")
    assert found["n"].to_dict() == {"'=dry": 24, "wet": 24, "hot": 24, "few": 6}
    for note, words in zip(found["note"], ["Only", "differ", "low, at 80", "6 of 18"], strict=True):
        assert words in note
    factor = stats.nct.ppf(0.95, found["n"] - 1, 1.28155 * found["n"] ** 0.5) / found["n"] ** 0.5
    np.testing.assert_allclose(found["b_normal"], found["mean"] - factor * found["std"], rtol=1e-5)
    assert (found["a_basis"] < found["b_basis"]).all()
    assert (found["b_basis"] < found["mean"] - 1.28 * found["std"]).all()
    assert "Every specimen, by batch" in Path("b/report.html").read_text()
    assert "--by" in run("basis", "t.csv", "--target=strength", "--by=specimen", "--out=c")[0]


@pytest.mark.skipif(not SPECIAL.is_dir(), reason="needs the handbook's example tables")
@pytest.mark.parametrize("name", ["cmh17_8_3_11_1_1.csv", "carbon_fabric_fictional.csv"])
def test_the_formulas_give_the_published_values(run, name):
    assert (
        run("basis", str(SPECIAL / name), "--target=strength", "--group=batch", "--out=b")[0] == 0
    )
    found, published = pd.read_csv("b/basis.csv"), pd.read_csv(SPECIAL / "basis_expected.csv")
    published = published.query("example == @name and method in ['normal', 'anova']")
    assert len(published) == 2
    for line in published.itertuples():
        where = line.subset.replace("=", "=='").replace(";", "' and ") + "'"
        column = f"{'b' if line.p == 0.9 else 'a'}_{line.method}"
        assert found.query(where)[column].item() == pytest.approx(line.value, rel=0.002)


def test_solve_meets_the_limit_or_says_why_not(run, fitted):
    Path("r.csv").write_text("resin\nepoxy\nPEEK\n")

    def solved(limit, *more):
        flags = ("--for", "Heat", "--require", limit, *more, "--out", "s.csv")
        assert run("solve", "m", "r.csv", *flags)[0] == 0
        return pd.read_csv("s.csv")

    model, found = aleator.load("m"), solved("strength>=150", "--basis", "A")[["heat", "resin"]]
    np.testing.assert_allclose(model.tolerance_bound(found, 0.99), 150, rtol=1e-4)
    np.testing.assert_allclose(model.solve(found[["resin"]], "heat", 150, 0.99), found["heat"])
    found = solved("strength<=160")[["heat", "resin"]]
    np.testing.assert_allclose(model.tolerance_bound(found, side="upper"), 160, rtol=1e-4)
    for limit, reason in (("strength>=500", "No value"), ("strength>=1", "Every value")):
        found = solved(limit)
        assert found["heat"].isna().all()
        assert found["reason"].str.startswith(reason).all()
    flags = ("--for", "resin", "--require", "strength>=150", "--out", "s.csv")
    assert "must have a number" in run("solve", "m", "c.csv", *flags)[0]


def test_check_names_the_batch_that_moved_and_how(run, fitted):
    new = coupons([20, 21, 22], seed=3)
    new.to_csv("good.csv", index=False, sep=";", decimal=",")
    assert run("check", "m", "good.csv")[0] == 0
    new.loc[new["lot"] == "L21", "strength"] -= 10
    new.loc[new["lot"] == "L22", "strength"] += np.tile([5, 5, -5, -5], 2)
    new.to_csv("bad.csv", index=False)
    code, out = run("check", "m", "bad.csv", "--json")
    batches = pd.DataFrame(json.loads(out)["batches"]).set_index("batch")
    assert code == 3
    assert batches["level_moved"].to_dict() == {"L20": False, "L21": True, "L22": False}
    assert batches["scatter_grew"].to_dict() == {"L20": False, "L21": False, "L22": True}
    assert batches.loc["L21", "difference"] == pytest.approx(-10, abs=3)
    assert batches.loc["L22", "spread"] == pytest.approx(5, rel=0.4)
    assert 'Batch "L21", n = 8: the level has moved' in run("check", "m", "bad.csv")[1]


def test_check_takes_a_stopped_test_for_no_weak_specimen(run, fitted):
    new = coupons([20], seed=3)
    new.assign(strength=">" + (new["strength"] - 15).astype(str)).to_csv("s.csv", index=False)
    assert run("check", "m", "s.csv")[0] == 0
    new.assign(strength="<" + (new["strength"] - 15).astype(str)).to_csv("s.csv", index=False)
    assert run("check", "m", "s.csv")[0] == 3


def test_suggest_keeps_to_ranges_and_labels(run, fitted):
    flags = ("--range", "heat=30:40", "--range", "resin=epoxy", "--out", "s.csv")
    assert run("suggest", "m", *flags, "--goal", "meet", "--require", "strength>=169")[0] == 0
    picks = pd.read_csv("s.csv")
    assert picks["heat"].between(30, 30.2).all()
    assert set(picks["resin"]) == {"epoxy"}
    assert "either a table" in run("suggest", "m", "c.csv", *flags)[0]
    assert "LOW:HIGH" in run("suggest", "m", "--range", "heat=4,5:6", "--out", "s.csv")[0]


def test_mixtures_are_uniform_over_those_that_have_the_total():
    made = mixtures(np.zeros(3), np.full(3, 100.0), 100, np.random.default_rng(0))
    np.testing.assert_allclose(made.sum(axis=1), 100)
    assert stats.kstest(made[:, 0] / 100, stats.beta(1, 2).cdf).pvalue > 0.01
    made = mixtures(np.array([60.0, 5, 0]), np.array([90.0, 10, 20]), 100, np.random.default_rng(0))
    np.testing.assert_allclose(made.sum(axis=1), 100)
    assert (made.min(axis=0) >= [70, 5, 0]).all()

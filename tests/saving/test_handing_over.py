"""A saved model's shared file, alone and beside its companion, and what is exported from it."""

import os
import shutil
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from aleator import Regressor, load
from aleator.core.errors import InputError
from aleator.exporting.page import calculator_page
from aleator.saving import companion, imitation
from aleator.saving.table import compact_models

HOSTILE = '</script><img src=x onerror="alert(1)"> & Co'


def specimens(count, seed):
    """Wear that is often zero, a life on a logarithmic scale, and a share between two bounds."""
    rng = np.random.default_rng(seed)
    load_, kind = rng.uniform(10, 20, count), rng.integers(4, size=count)
    x = pd.DataFrame(
        {
            "load": load_,
            "median": load_ + rng.normal(size=count),
            HOSTILE: np.array(["Cast Iron", "Steel", "Brass", HOSTILE])[kind],
        }
    )
    level = (load_ - 15) / 3 + 0.6 * kind + 0.4 * rng.normal(size=(3, count))
    y = {"wear": np.maximum(level[0], 0), "life": np.exp(5 - level[1])}
    return x, pd.DataFrame(y | {"share": 100 / (1 + np.exp(2 - 2 * level[2]))})


def awkward_rows():
    """Usual rows, then some beyond the range, with gaps, with a new label and typed carelessly."""
    x = specimens(60, 1)[0]
    x.loc[30:35, ["load", "median"]] += np.array([[6, 9, -7, -9, 14, 200]]).T
    x.loc[40:44, "load"] = np.nan
    x.loc[45:48, ["load", "median"]] = np.nan
    x.loc[50:53, HOSTILE], x.loc[54:56, HOSTILE], x.loc[57, HOSTILE] = "Bronze", None, " cast  IRON"
    return x


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """The fitted model, its path, and the model of the shared file alone."""
    folder = tmp_path_factory.mktemp("pair")
    model = Regressor(settings={"parts": ["linear", "multiscale"]}).fit(*specimens(150, 0))
    model.save(folder / "m")
    return model, folder / "m", load(shutil.copy(folder / "m", folder / "alone"))


@pytest.fixture(scope="module", params=["free", "directions", "laws"])
def alone(request, tmp_path_factory):
    """The model of a shared file alone, without and with what an engineer knows."""
    if request.param == "free":
        return request.getfixturevalue("pair")[2]
    (x, y), path = specimens(60, 0), tmp_path_factory.mktemp("known") / "m"
    known = {"monotone": {"load": 1, "median": 1}}
    if request.param == "laws":
        known = {"laws": {"load": "power", "median": "arrhenius_celsius"}}
    y = y.assign(life=1e4 / y["life"], wear=y["wear"] + (request.param == "laws"))
    y["grade"] = (y["share"] / 15).round().clip(1, 4)
    with warnings.catch_warnings(action="ignore"):
        Regressor(settings={"parts": ["linear"]}, **known).fit(x, y).save(path)
    Path(f"{path}.private").unlink()
    return load(path)


def line(slope=1):
    x = np.linspace(0, 1, 30)[:, None]
    return Regressor("bayesian_ridge").fit(x, slope * x[:, 0] + np.sin(50 * x[:, 0]))


def test_with_its_companion_a_model_answers_exactly_as_fitted(pair):
    model, path, _ = pair
    loaded, x = load(path), awkward_rows()
    assert loaded.compact_ is None
    assert Path(f"{path}.private").stat().st_mode & 0o777 == 0o600
    for question in ("predict", "predict_interval", "tolerance_bound", "novelty"):
        np.testing.assert_array_equal(*(getattr(m, question)(x[:30]) for m in (model, loaded)))


@pytest.mark.filterwarnings("ignore:.*outside the training range")
@pytest.mark.parametrize(
    ("rows", "most"),
    [(np.r_[:30], 0.1), (np.r_[30:35], 0.25), (np.r_[40:49, 54:57], 0.2), (np.r_[50:54], 0.15)],
    ids=["usual", "beyond the range", "gaps", "a new label"],
)
def test_alone_it_follows_the_fit(pair, rows, most):
    model, _, alone = pair
    x = awkward_rows().iloc[rows]
    full, compact = model.predict_distribution(x), alone.predict_distribution(x)
    for name in ("wear", "life", "share"):
        values = full[name].quantiles(np.linspace(0.02, 0.98, 25)).T
        gaps = [np.abs(full[name].cdf(y) - compact[name].cdf(y)) for y in values]
        assert np.max(gaps, axis=0).mean() < most, name
    np.testing.assert_allclose(compact["wear"].mass(0), full["wear"].mass(0), atol=2 * most)
    np.testing.assert_allclose(alone.predict_interval(x)[0][:, 1], compact["life"].quantile(0.05))


@pytest.mark.parametrize(("content", "confidence"), [(0.9, 0.95), (0.99, 0.95), (0.95, 0.8)])
@pytest.mark.parametrize(("side", "sign"), [("lower", 1), ("upper", -1)])
def test_alone_its_design_values_are_a_little_safer(pair, content, confidence, side, sign):
    model, _, alone = pair
    x = specimens(100, 2)[0].query("11 < load < 19 and 11 < median < 19")
    full, compact = (
        np.log(m.tolerance_bound(x, content, confidence, side)[:, 1]) for m in (model, alone)
    )
    assert -0.01 < np.median(sign * (full - compact)) < 0.2  # the scatter is 0.4


def test_alone_it_keeps_a_far_tail(monkeypatch):
    monkeypatch.undo()
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(120, 2))
    y = 500 + 30 * x[:, 0] + 5 * rng.normal(size=120) - np.r_[np.linspace(70, 140, 6), [0] * 114]
    model = Regressor(settings={"parts": ["linear"], "effort": "quick"}).fit(x, y)
    (compact,) = compact_models(model.fitted_).values()
    for limit in (470.0, 400.0):
        ours, theirs = (
            p.cdf(limit).mean() for p in (compact.predict(x), model.predict_distribution(x))
        )
        assert ours == pytest.approx(theirs, rel=0.35)


def test_alone_it_marks_novel_rows_and_takes_a_range(pair):
    model, _, alone = pair
    x = specimens(200, 3)[0]
    assert alone.novelty(x).mean() < 0.08
    assert alone.novelty(x.assign(load=11.0, median=19.0)).all()
    row, ranges = np.array([[np.nan, np.nan, 0, 0, 0, 1]]), np.tile([-np.inf, np.inf], (1, 6, 1))
    ranges[0, :2, 0] = 17
    medians = [m.fitted_.targets["life"].predict(row, ranges).median for m in (model, alone)]
    np.testing.assert_allclose(*np.log(medians), atol=0.25)


def test_other_questions_ask_for_the_companion(pair, tmp_path):
    alone, x = pair[2], specimens(9, 1)[0]
    conformal = Regressor("bayesian_ridge", calibration_fraction=0.3).fit(*specimens(60, 1))
    conformal.save(tmp_path / "m")
    (tmp_path / "m.private").unlink()
    for question in (
        alone.explain,
        alone.importance,
        lambda: alone.suggest(x),
        lambda: alone.tolerance_bound(x, shape="normal"),
        lambda: alone.save(tmp_path / "again"),
        lambda: load(tmp_path / "m").predict_interval(x),
    ):
        with pytest.raises(InputError, match=r"companion.*\.private"):
            question()


def test_a_fit_that_cannot_be_followed_says_so_and_refuses_alone(tmp_path, monkeypatch):
    monkeypatch.undo()
    monkeypatch.setattr(imitation, "_STEPS", 100)
    x = np.random.default_rng(0).uniform(size=(300, 2))
    model = Regressor("gp_matern").fit(x, np.sin(14 * x[:, 0] * x[:, 1]))
    with pytest.warns(UserWarning, match="cannot follow.*--keep-rows"):
        model.save(tmp_path / "m")
    np.testing.assert_array_equal(load(tmp_path / "m").predict(x), model.predict(x))
    (tmp_path / "m.private").unlink()
    with pytest.raises(InputError, match="cannot answer alone"):
        load(tmp_path / "m")


@pytest.mark.parametrize(
    "x",
    [
        pd.DataFrame({"a": [1.0] * 12}),
        pd.DataFrame({"a": [5.0] * 12, "b": np.nan, "c": [np.nan] * 11 + [2]}),
        pd.DataFrame({"kind": list("ab") * 6}),
        np.array([[0.0, 3], [1e-9, 1e9]]),
    ],
    ids=["one condition", "next to no inputs", "only a label", "two rows"],
)
@pytest.mark.parametrize("model", ["auto", "bayesian_ridge"])
@pytest.mark.parametrize("scatter", [0, 1])
def test_a_degenerate_table_is_saved_too(x, model, scatter, tmp_path):
    y = 7 + scatter * np.sin(np.arange(len(x)))
    settings = {"parts": ["linear"]} if model == "auto" else {}
    Regressor(model, settings=settings).fit(x, y).save(tmp_path / "m")
    (tmp_path / "m.private").unlink()
    assert np.isfinite(load(tmp_path / "m").predict_interval(x)).all()


def test_a_companion_of_another_fit_is_refused_and_an_unreadable_one_is_absent(
    tmp_path, monkeypatch
):
    line().save(tmp_path / "a")
    line(2).save(tmp_path / "b")
    shutil.copy(tmp_path / "b.private", tmp_path / "a.private")
    with pytest.raises(InputError, match="another fit"):
        load(tmp_path / "a")

    def denied(*_):  # root, who may run the tests, can read any file
        raise PermissionError

    monkeypatch.setattr(Path, "open", denied)
    assert "compact model answers" in load(tmp_path / "a").compact_


@pytest.mark.parametrize("is_killed", [False, True])
@pytest.mark.parametrize("renames", range(3))
def test_a_crash_while_saving_leaves_a_pair(tmp_path, monkeypatch, renames, is_killed):
    old, new, path = line(1), line(5), tmp_path / "folder/m"
    old.save(path)
    count, replace = iter(range(9)), os.replace

    def crashing(*paths):
        if next(count) == renames:
            shutil.copytree(path.parent, tmp_path / "killed")  # before anything is tidied up
            raise KeyboardInterrupt
        replace(*paths)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", crashing)
        with pytest.raises(KeyboardInterrupt):
            new.save(path)
    left = load(tmp_path / "killed/m" if is_killed else path)
    assert left.compact_ is None
    assert left.predict([[1.0]]) == (new if renames == 2 else old).predict([[1.0]])
    line(7).save(path)
    assert sorted(each.name for each in path.parent.iterdir()) == ["m", "m.private"]
    assert companion.read_model(path)[0]["companion"]


def python_answers(alone, x):
    with pytest.warns(UserWarning, match="outside the training range"):
        basis = alone.tolerance_bound(x)
    p, (lower, upper) = alone.predict_distribution(x), alone.predict_interval(x)
    median = np.column_stack([p[name].median for name in alone.fitted_.targets])
    slack = 1e-3 * (upper - lower) + 1e-9
    return {"median": median, "lower": lower, "upper": upper, "b_basis": basis}, slack


def test_onnx_agrees_with_python(alone):
    onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    from aleator.exporting.onnx_model import onnx_file

    x = awkward_rows()
    content = onnx_file(alone.fitted_, compact_models(alone.fitted_))
    onnx.checker.check_model(onnx.load_from_string(content), full_check=True)
    session, (expected, slack) = runtime.InferenceSession(content), python_answers(alone, x)
    inputs = {name: x[name].to_numpy() for name in x} | {HOSTILE: x[HOSTILE].fillna("").to_numpy()}
    for name, values in expected.items():
        found = session.run([f"{target}_{name}" for target in alone.fitted_.targets], inputs)
        assert (np.abs(np.transpose(found) - values) <= slack).all(), name


def test_the_page_agrees_with_python_in_a_phones_browser(alone, tmp_path):
    browser = shutil.which("chromium") or pytest.skip("needs chromium on the PATH")
    x, path = awkward_rows().iloc[np.r_[:6, 30:36, 43:47, 53:56]], tmp_path / "m.html"
    path.write_text(calculator_page(alone.fitted_, compact_models(alone.fitted_), HOSTILE), "utf-8")
    (expected, slack), events = python_answers(alone, x), []
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=browser)
        page = chromium.new_page(offline=True, viewport={"width": 390, "height": 800})
        for event in ("pageerror", "dialog", "console"):
            page.on(event, lambda what: events.append(what))
        page.goto(path.as_uri())
        for row, (load_, other, label) in enumerate(x.itertuples(index=False)):
            for name, value in (("load", load_), ("median", other)):
                page.get_by_label(name, exact=True).fill("" if np.isnan(value) else repr(value))
            option = {"Bronze": "(another)", None: "(not known)"}.get(label, label)
            page.get_by_label(HOSTILE).select_option(label=option)
            for name, values in expected.items():
                found = np.array(page.locator(f"[name={name}]").all_inner_texts(), float)
                assert (np.abs(found - values[row]) <= slack[row]).all(), (row, name)
            assert ("Beyond the tested range" in page.inner_text("form")) >= (6 <= row < 12)
        page.get_by_label("Limit").nth(1).fill("100")
        chance = float(page.locator("[name=probability_below]").nth(1).inner_text().rstrip(" %"))
        assert chance == pytest.approx(
            100 * alone.predict_distribution(x)["life"].cdf(100)[-1], abs=0.02
        )
        assert page.inner_text("h1") == HOSTILE
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert page.locator("svg polygon").count() >= 3
    assert events == []


def test_the_commands_say_what_to_share_and_what_answered(run):
    fit = ("fit", "t.csv", "--target", "strength", "--model", "bayesian_ridge", "--out")
    assert "m, the file to share. Keep m.private" in run(*fit, "m")[1]
    assert "overwrite the input" in run("predict", "m", "t.csv", "--out", "m.private")[0]
    Path("m.private").rename("elsewhere")
    assert run("predict", "m", "t.csv", "--basis", "B", "--out", "p.csv")[0] == 0
    assert pd.read_csv("p.csv").eval("b_basis < mean").all()
    assert "companion" in run("explain", "m", "--out", "page")[0]
    assert ".html or .onnx" in run("export", "m", "--out", "m.pdf")[0]
    assert run(*fit, "one", "--keep-rows")[0] == 0
    assert not Path("one.private").exists()
    assert [run("export", name, "--out", f"{name}.html")[0] for name in ("m", "one")] == [0, 0]
    assert "strength" in Path("one.html").read_text("utf-8")

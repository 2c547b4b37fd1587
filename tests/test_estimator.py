import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import aleator
from aleator import Regressor, Winsorizer
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.models.folds import hold_out, make_folds
from aleator.models.last_layer.hvbll import Hvbll
from aleator.saving import file as storage
from samples import specimens

FRAME = specimens(120)
X, Y = FRAME.drop(columns="strength"), FRAME["strength"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator",
    [Winsorizer(), Regressor("bayesian_ridge"), Regressor("hvbll", settings={"epochs": 40})],
    ids=str,
)
def test_scikit_learns_checks_pass(estimator):
    reason = "Only the ratios of weights matter, so they do not stand for repeated rows."
    expected = {"check_sample_weight_equivalence_on_dense_data": reason}
    check_estimator(estimator, expected_failed_checks=expected)


def test_it_works_in_a_pipeline_under_grid_search():
    numbers = X[["thickness", "load (N)"]]
    grid = {"regressor__model": ["constant", "bayesian_ridge"], "winsorizer__limit": [0.01, 0.3]}
    search = GridSearchCV(make_pipeline(Winsorizer(), Regressor()), grid, cv=3).fit(numbers, Y)
    assert search.best_params_ == {"regressor__model": "bayesian_ridge", "winsorizer__limit": 0.01}


def test_a_data_frame_may_have_text_dates_gaps_and_unseen_categories():
    model = Regressor("bayesian_ridge").fit(X, Y)
    assert [column.kind for column in model.columns_] == [
        "unused",
        "date",
        "text",
        "number",
        "number",
    ]
    new = pd.concat([X.head(1)] * 4).assign(resin=["epoxy", " PEEK", "peek", "bamboo"])
    epoxy, peek, lower_case, unseen = model.predict(new)
    assert peek - epoxy == pytest.approx(10, abs=3)
    assert peek == lower_case
    assert epoxy - 3 < unseen < peek
    with pytest.raises(ValueError, match="thickness"):
        model.predict(X.drop(columns="thickness"))
    with pytest.raises(InputError, match="numbers as text"):
        model.fit(X.astype({"thickness": str}), Y)


def test_missing_inputs_are_filled_from_training_rows_and_flagged():
    x = np.array([[1.0], [2], [9], [np.nan]] * 10)
    model = Regressor("bayesian_ridge").fit(x, np.nan_to_num(x[:, 0], nan=50))
    assert model.fitted_.first.preprocessing.imputation.fill == [2]
    np.testing.assert_allclose(model.predict([[np.nan], [2]]), [50, 2], atol=0.01)


def test_groups_are_never_parted():
    groups, rng = np.repeat(np.arange(12), 5), np.random.default_rng(0)
    rows = Observations(np.zeros((60, 1)), np.arange(60), groups)
    for parts in (hold_out(rows, 0.25, rng), [fold.held_at for fold in make_folds(rows, 0)]):
        assert sorted(np.concatenate(parts)) == list(range(60))
        assert sum(len(set(groups[part])) for part in parts) == 12


@pytest.mark.parametrize("side", ["both", "upper", "lower"])
def test_conformal_intervals_have_their_exact_coverage_under_a_wrong_model(side):
    rng, covered = np.random.default_rng(0), []
    for seed in range(300):
        x, y = rng.normal(size=(176, 1)), rng.exponential(size=176) ** 2
        model = Regressor("constant", calibration_fraction=0.25, random_state=seed).fit(
            x[:76], y[:76]
        )
        lower, upper = model.predict_interval(x[76:], 0.8, side)
        covered.append(np.mean((lower <= y[76:]) & (y[76:] <= upper)))
    assert np.mean(covered) == pytest.approx(16 / 20, abs=0.015)


def test_six_calibration_rows_give_no_finite_bound_at_95_percent():
    model = Regressor("constant", calibration_fraction=0.25).fit(X.head(24), Y.head(24))
    assert np.isinf(model.predict_interval(X, 0.95)).all()
    assert np.isfinite(model.predict_interval(X, 0.85)).all()


def test_without_calibration_a_one_sided_bound_is_a_quantile():
    model = Regressor("bayesian_ridge").fit(X, Y)
    p = model.predict_distribution(X)
    np.testing.assert_allclose(p.cdf(model.predict_interval(X, 0.9, "lower")[0]), 0.1)
    np.testing.assert_allclose(p.cdf(model.predict_interval(X, 0.9, "upper")[1]), 0.9)
    np.testing.assert_allclose(model.predict_interval(X, 0.9), p.interval(0.9))


@pytest.fixture
def saved(tmp_path):
    Regressor("bayesian_ridge", limit=0.05, calibration_fraction=0.2).fit(X, Y).save(
        tmp_path / "m", keep_rows=True
    )
    return tmp_path / "m"


@pytest.mark.parametrize("damage", ["cut", "empty", "array", "description", "pickle"])
def test_a_damaged_file_gets_a_clear_error(saved, damage):
    content = saved.read_bytes()
    damaged = {
        "cut": content[:-9],
        "empty": b"",
        "array": content[:-40] + bytes([content[-40] ^ 1]) + content[-39:],
        "description": content.replace(b"epoxy", b"epoxi"),
        "pickle": pickle.dumps(Regressor()),
    }
    saved.write_bytes(damaged[damage])
    with pytest.raises(InputError, match="damaged, or is not an Aleator model"):
        aleator.load(saved)


def test_a_newer_format_asks_for_an_upgrade(saved, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT", 99)
        aleator.load(saved).save(saved)
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        aleator.load(saved)


def test_a_file_cannot_name_code_to_import(saved):
    description, arrays = storage.read_model(saved)
    description["parameters"]["model"] = "sklearn.linear_model:BayesianRidge"
    storage.write_model(saved, description, arrays)
    with pytest.raises(InputError, match="which this Aleator lacks"):
        aleator.load(saved)


def test_another_librarys_model_fits_but_is_not_saved(tmp_path):
    ours, theirs = (
        Regressor(m).fit(X, Y) for m in ("bayesian_ridge", "sklearn.linear_model:BayesianRidge")
    )
    np.testing.assert_allclose(theirs.predict(X, return_std=True), ours.predict(X, return_std=True))
    with pytest.raises(InputError, match="its own library"):
        theirs.save(tmp_path / "m")
    assert not list(tmp_path.iterdir())


def test_scorers_and_single_settings_work_in_a_search_over_a_pipeline():
    numbers = X[["thickness"]]
    scoring = {name: aleator.scorer(name) for name in ("nll", "crps", "coverage")}
    pipeline = make_pipeline(Winsorizer(0.01), Regressor("hvbll", settings={"hidden": [8]}))
    grid = {"regressor__settings__epochs": [1, 100]}
    search = GridSearchCV(pipeline, grid, scoring=scoring, refit="nll", cv=3, error_score="raise")
    search.fit(numbers, Y, regressor__sample_weight=np.linspace(1, 2, 120))
    assert search.best_estimator_[-1].settings == {"hidden": [8], "epochs": 100}
    assert pipeline[-1].settings == {"hidden": [8]}
    assert 0.8 < search.cv_results_["mean_test_coverage"][1] < 1
    p = aleator.predict_distribution(search, numbers)
    assert scoring["nll"](search, numbers, Y) == pytest.approx(p.log_prob(Y).mean())
    assert scoring["crps"](search, numbers, Y) == pytest.approx(-p.crps(Y).mean())


def test_only_the_ratios_of_weights_matter_and_zero_leaves_a_row_out():
    x, weights = X[["thickness"]].to_numpy(), np.arange(120) % 3

    def fitted(rows, weights):
        model = Regressor("bayesian_ridge").fit(x[rows], Y[rows], sample_weight=weights[rows])
        return model.predict(x, return_std=True)

    np.testing.assert_allclose(fitted(weights >= 0, weights), fitted(weights > 0, 1e-3 * weights))
    with pytest.raises(InputError, match="at least zero"):
        fitted(weights >= 0, weights - 1)
    with pytest.warns(UserWarning, match="sample_weight"):
        Regressor("constant").fit(x, Y, np.linspace(0.5, 1.5, 120))


def test_codes_match_as_floats_and_dates_as_text_must_be_clear():
    frame = pd.DataFrame({"furnace": pd.Categorical([1, 2] * 60), "tested": X["tested"]})
    model = Regressor("bayesian_ridge").fit(
        frame, 10 * frame["furnace"].astype(int) + np.arange(120)
    )
    typed = pd.DataFrame({"furnace": [2], "tested": [pd.Timestamp("2024-06-25")]})
    for text in ("2024-06-25", "25/06/2024", "25 June 2024"):
        assert model.predict(typed.assign(furnace=2.0, tested=text)) == model.predict(typed)
    with pytest.raises(InputError, match="day and month"):
        model.predict(typed.assign(tested="01/06/2024"))


def test_sparse_input_is_refused_with_the_remedy():
    with pytest.raises(TypeError, match="toarray"):
        Regressor("constant").fit(sparse.csr_array(np.eye(120)), Y)
    with pytest.raises(TypeError, match="toarray"):
        Regressor("constant").fit(X, Y).predict(sparse.csr_array(np.eye(5)))


def test_a_saved_model_has_the_parameters_of_its_fit_and_not_later_ones(tmp_path):
    x = np.random.default_rng(0).normal(size=(40, 1))
    model = aleator.Regressor("bayesian_ridge", limit=0.1, clip="target").fit(x, x[:, 0] ** 3)
    model.set_params(limit=0.3, clip="both", random_state=5).save(tmp_path / "m")
    loaded = aleator.load(tmp_path / "m")
    assert (loaded.limit, loaded.clip, loaded.random_state) == (0.1, "target", 0)
    np.testing.assert_array_equal(loaded.tolerance_bound(x), model.tolerance_bound(x))


@pytest.mark.parametrize("time", ["day", 1])
def test_rows_in_time_are_held_out_in_blocks(time):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=50), "day": rng.permutation(50)})
    model = Regressor("bayesian_ridge").fit(frame, frame["x"], time=time)
    np.testing.assert_array_equal(model.fitted_.first.sample.rows.groups, frame["day"] // 5)
    with pytest.raises(ValueError, match=r'no column "dya"\. Did you mean "day"'):
        model.fit(frame, frame["x"], time="dya")


def test_held_out_predictions_are_made_once_and_a_saved_model_never_fits_again(
    tmp_path, monkeypatch
):
    x, fits = np.random.default_rng(0).normal(size=(40, 1)), []
    fit = Hvbll.fit
    monkeypatch.setattr(
        Hvbll, "fit", lambda self, tasks: fits.append(len(tasks)) or fit(self, tasks)
    )
    model = Regressor("hvbll", settings={"epochs": 3}).fit(x, x[:, 0] ** 3)
    assert fits == [1]
    model.save(tmp_path / "m")
    bounds = [each.tolerance_bound(x) for each in (model, aleator.load(tmp_path / "m"))]
    assert fits == [1, 5]
    np.testing.assert_array_equal(*bounds)


@pytest.mark.parametrize(
    "name", ["hvbll", "gp_matern", "lasso", "extra_trees", "svr", "bayesian_ridge"]
)
def test_a_model_with_too_few_rows_for_folds_can_be_saved(tmp_path, name):
    x = np.array([[0.0], [1.0]])
    model = Regressor(name, settings={"epochs": 3} if name == "hvbll" else None).fit(x, x[:, 0])
    model.save(tmp_path / "m")
    np.testing.assert_allclose(aleator.load(tmp_path / "m").predict(x), model.predict(x))

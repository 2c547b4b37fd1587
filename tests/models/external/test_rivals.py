"""Other libraries' models, by their short names and as users' own."""

import numpy as np
import pytest
import torch
from scipy import stats

from aleator import Regressor
from aleator.core.errors import InputError
from aleator.distributions.from_quantiles import LEVELS, from_quantiles
from aleator.evaluation.scores import score
from aleator.models import registry

RNG = np.random.default_rng(0)
X = RNG.uniform(-2, 2, (1000, 2))
Y = 2 * X[:, 0] + (0.6 + 0.2 * X[:, 1]) * RNG.normal(size=1000)
FEW = {"n_estimators": 60}
MODELS = [
    ("catboost", {"iterations": 100, "learning_rate": 0.2}),
    ("lightgbm", {}),
    ("ngboost", {"learning_rate": 0.1}),
    ("quantile_forest", FEW),
    ("conformal", {"n_estimators": 20}),
    ("conformal", {"estimator": "sklearn.linear_model:Ridge"}),
    ("sklearn.linear_model:Ridge", {}),
    ("lightgbm:LGBMRegressor", {"verbose": -1}),
    (
        "lightgbm:LGBMRegressor",
        {"verbose": -1, "objective": "quantile", "num_leaves": 3, "n_jobs": 1},
    ),
    ("sklearn.linear_model:QuantileRegressor", {"alpha": 0}),
    ("quantile_forest:ExtraTreesQuantileRegressor", FEW | {"min_samples_leaf": 5}),
    (
        "catboost:CatBoostRegressor",
        {"loss_function": "MultiQuantile:alpha=0.05,0.5,0.95", "depth": 2, "iterations": 200}
        | {"verbose": False, "allow_writing_files": False},
    ),
]


@pytest.mark.parametrize(("name", "settings"), MODELS, ids=[name for name, _ in MODELS])
def test_it_learns_with_honest_error_bars(name, settings):
    model = Regressor(name, settings=settings).fit(X[:300], Y[:300])
    scores = score(model.predict_distribution(X[300:]), Y[300:])
    assert scores["r2"] > 0.85
    assert 0.78 < scores["coverage_90"] < 0.98
    assert scores["nll"] < 1.5


def test_a_helped_gp_copes_with_a_skewed_input_and_with_copied_rows():
    def predicted(name, x, times=1):
        model = Regressor(name).fit(np.tile(x[:100], (times, 1)), np.tile(Y[:100], times))
        return model.predict_distribution(x[300:])

    helped, plain = (score(predicted(m, np.exp(3 * X)), Y[300:]) for m in ("helped", "gp_matern"))
    assert helped["nll"] < plain["nll"] - 0.05
    for name, kept in (("helped", True), ("gp_matern", False)):
        once, twice = (predicted(name, X, n).epistemic_variance.mean() for n in (1, 2))
        assert (twice > 0.9 * once) == kept


@pytest.mark.parametrize("true", [stats.norm(1, 2), stats.lognorm(0.5), stats.uniform()])
def test_a_mixture_follows_its_quantiles(true):
    p = from_quantiles(LEVELS, true.ppf(LEVELS)[None])
    levels = [0.05, 0.25, 0.5, 0.75, 0.95]
    np.testing.assert_allclose(true.cdf(p.quantiles(levels)[0]), levels, atol=0.012)


def test_a_missing_package_is_named_with_its_extra(monkeypatch):
    monkeypatch.setattr(registry, "_is_installed", lambda package: False)
    with pytest.raises(InputError, match=r"pip install '.\[catboost\]'"):
        Regressor("catboost").fit(X, Y)


def untrained_tabicl(path):
    from tabicl._model.tabicl import TabICL

    config = {"max_classes": 0, "embed_dim": 32, "col_num_inds": 4, "row_num_cls": 1}
    config |= {f"{part}_num_blocks": 1 for part in ("col", "row", "icl")}
    torch.save({"config": config, "state_dict": TabICL(**config).state_dict()}, path)
    return {"model_path": str(path), "allow_auto_download": False}


def untrained_tabpfn(path):
    from tabpfn.architectures import tabpfn_v2

    config = {"max_num_classes": 0, "num_buckets": 50, "emsize": 32, "nhead": 2, "nlayers": 1}
    state = tabpfn_v2.get_architecture(tabpfn_v2.parse_config(config)[0]).state_dict()
    borders = torch.linspace(-5, 5, 51)
    state |= {"criterion.borders": borders, "criterion.losses_per_bucket": torch.zeros(50)}
    torch.save({"config": config, "state_dict": state}, path)
    return {"model_path": str(path)}


@pytest.mark.parametrize(
    ("name", "untrained", "argument"),
    [("tabicl", untrained_tabicl, "alphas"), ("tabpfn", untrained_tabpfn, "quantiles")],
)
def test_a_foundation_model_gives_its_own_quantiles(
    name, untrained, argument, tmp_path, monkeypatch
):
    """With untrained weights, so this says nothing of its score."""
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    torch.manual_seed(0)
    settings = untrained(tmp_path / "weights.ckpt") | {"n_estimators": 1}
    fitted = Regressor(name, settings=settings, device="cpu").fit(X[:40], Y[:40]).fitted_.first
    (estimator,), steps = fitted.state["estimator"].item().args, fitted.preprocessing
    theirs = estimator.predict(steps.apply(X[:5]), output_type="quantiles", **{argument: [0.8]})
    at = np.ravel(theirs) * steps.target.scale + steps.target.centre
    np.testing.assert_allclose(fitted.predict(X[:5]).cdf(at), 0.8, atol=0.03)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        (
            "catboost",
            {"n_estimators": 5, "eta": 0.3, "od_wait": 2, "random_seed": 1, "silent": True},
        ),
        ("lightgbm", {"n_estimators": 5}),
    ],
)
def test_a_librarys_other_names_for_our_defaults_work_without_a_warning(name, settings):
    assert np.isfinite(Regressor(name, settings=settings).fit(X, Y).predict(X)).all()

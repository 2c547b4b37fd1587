"""The table of model names. It holds import strings, so that reading it imports no model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from aleator.core.errors import InputError, suggestion
from aleator.models import settings as s
from aleator.models.external.paths import locate

if TYPE_CHECKING:
    from aleator.models.interface import Model


@dataclass(frozen=True)
class Entry:
    """What is known of a model without importing it.

    `takes` names the optional fields of `Observations` that the model heeds, and "gpu". A model
    that can use a GPU but is not known to gain from one has no `gains_from_gpu`.

    Two fields tell a cell's key what imports cannot: `inner` has the settings of the models that
    this one builds with their defaults, and `scoring` the modules of scores that steer its fit.
    """

    path: str
    settings: type[s.Settings]
    takes: frozenset[str] = frozenset()
    package: str = ""
    inner: tuple[type[s.Settings], ...] = ()
    scoring: tuple[str, ...] = ()
    gains_from_gpu: bool = True

    def device(self, choice: str) -> str:
        """Where it trains, if the user's choice is this."""
        is_wanted = self.gains_from_gpu or choice != "auto"
        return choice if "gpu" in self.takes and is_wanted else "cpu"

    @property
    def module(self) -> str:
        return self.path.partition(":")[0]

    @property
    def is_network(self) -> bool:
        return issubclass(self.settings, s.NetworkSettings)


_CPU = frozenset({"weights"})
_GPU = _CPU | {"gpu"}
_GP = _CPU | {"censored"}
_CENSORING = _GPU | _GP

MODELS = {
    "auto": Entry(
        "aleator.models.auto.model:Auto",
        s.AutoSettings,
        _CENSORING,
        inner=(s.GaussianProcessSettings, s.MultiscaleGpSettings, s.NetworkSettings, s.MdnSettings),
        scoring=("aleator.distributions.crps",),
        gains_from_gpu=False,
    ),
    "hvbll_ensemble": Entry(
        "aleator.models.last_layer.hvbll_ensemble:HvbllEnsemble", s.EnsembleSettings, _CENSORING
    ),
    "robust": Entry("aleator.models.last_layer.robust:Robust", s.RobustSettings, _CENSORING),
    "hvbll": Entry("aleator.models.last_layer.hvbll:Hvbll", s.HvbllSettings, _CENSORING),
    "vbll": Entry("aleator.models.last_layer.vbll:Vbll", s.VbllSettings, _CENSORING),
    "ldbll": Entry("aleator.models.last_layer.ldbll:Ldbll", s.LdbllSettings, _GPU),
    "mc_dropout": Entry(
        "aleator.models.networks.mc_dropout:McDropout", s.McDropoutSettings, _CENSORING
    ),
    "pnn": Entry("aleator.models.networks.pnn:Pnn", s.PnnSettings, _GPU),
    "swag": Entry("aleator.models.networks.swag:Swag", s.SwagSettings, _CENSORING),
    "dvi": Entry("aleator.models.networks.dvi:Dvi", s.DviSettings, _GPU),
    "mdn": Entry("aleator.models.networks.mdn:Mdn", s.MdnSettings, _GPU),
    "deep_ensemble": Entry(
        "aleator.models.networks.deep_ensemble:DeepEnsemble", s.DeepEnsembleSettings, _CENSORING
    ),
    "exact_gp": Entry("aleator.models.gp.exact_gp:ExactGp", s.ExactGpSettings, _GP),
    "vgp": Entry("aleator.models.gp.vgp:Vgp", s.VgpSettings, _GPU),
    "concrete_dropout": Entry(
        "aleator.models.networks.concrete_dropout:ConcreteDropout",
        s.ConcreteDropoutSettings,
        _CENSORING,
    ),
    "flipout": Entry("aleator.models.networks.flipout:Flipout", s.FlipoutSettings, _CENSORING),
    "network": Entry(
        "aleator.models.networks.plain_network:PlainNetwork", s.PlainNetworkSettings, _GPU
    ),
    "lasso": Entry("aleator.models.classical.lasso:Lasso", s.Settings, _CPU),
    "random_forest": Entry(
        "aleator.models.classical.random_forest:RandomForest", s.RandomForestSettings, _CPU
    ),
    "svr": Entry("aleator.models.classical.svr:Svr", s.SvrSettings, _CPU),
    "constant": Entry("aleator.models.classical.constant:Constant", s.Settings, _GP),
    "bayesian_ridge": Entry(
        "aleator.models.classical.bayesian_ridge:BayesianRidge", s.Settings, _CPU
    ),
    "gp_matern": Entry("aleator.models.gp.gp_matern:GpMatern", s.GaussianProcessSettings, _GP),
    "gp_multiscale": Entry(
        "aleator.models.gp.multiscale:MultiscaleGp", s.MultiscaleGpSettings, _GP
    ),
    "extra_trees": Entry(
        "aleator.models.classical.extra_trees:ExtraTrees", s.ExtraTreesSettings, _CPU
    ),
    "helped": Entry(
        "aleator.models.auto.helped:Helped",
        s.HelpedSettings,
        _CPU,
        inner=(s.GaussianProcessSettings, s.ExtraTreesSettings, s.DviSettings),
    ),
}

# Other libraries' models. They cannot be saved, and each needs the extra of its own name.
RIVALS = {
    name: Entry(
        f"aleator.models.external.rivals:{attribute}", s.ExternalSettings, frozenset(takes), package
    )
    for name, attribute, package, takes in (
        ("catboost", "CatBoost", "catboost", _CPU),
        ("lightgbm", "LightGbm", "lightgbm", _CPU),
        ("ngboost", "NgBoost", "ngboost", _CPU),
        ("quantile_forest", "QuantileForest", "quantile_forest", _CPU),
        ("conformal", "Conformal", "sklearn", _CPU),
        ("tabpfn", "TabPfn", "tabpfn", {"gpu"}),
        ("tabicl", "TabIcl", "tabicl", {"gpu"}),
    )
}


def is_own(name: str) -> bool:
    """Whether it is the import path of a user's model."""
    return isinstance(name, str) and ":" in name


@cache
def _is_installed(package: str) -> bool:
    return find_spec(package) is not None


def entry(name: str) -> Entry:
    if is_own(name):
        locate(name)
        return Entry("aleator.models.external.custom:OwnModel", s.ExternalSettings)
    if name in RIVALS:
        if not _is_installed(RIVALS[name].package):
            raise InputError(f"The model {name} needs its package: pip install '.[{name}]'.")
        return RIVALS[name]
    if name not in MODELS:
        raise InputError(f'There is no model "{name}". {suggestion(str(name), MODELS | RIVALS)}')
    return MODELS[name]


def resolve_settings(name: str, given: Mapping[str, Any]) -> s.Settings:
    """The model's defaults, with `given` in their place."""
    return entry(name).settings.parse(given, f"Settings of {name}")


def build(
    name: str, given: Mapping[str, Any], device: str = "cpu", threads: int = 1
) -> "Model[Any]":
    settings = resolve_settings(name, given)
    if is_own(name):
        from aleator.models.external.custom import OwnModel  # planning must not import NumPy

        model: Model[Any] = OwnModel(name, settings.model_extra or {}, device)
    else:
        module, _, attribute = entry(name).path.partition(":")
        model = getattr(import_module(module), attribute)(settings, entry(name).device(device))
        model.takes = entry(name).takes
    model.target, model.threads = settings, threads
    return model


def refuse_untaken(model: "Model[Any]", fields: Iterable[str]) -> None:
    """No model may ignore in silence a field that changes what its rows say."""
    for field in sorted(
        set(fields) - {"x", "y", "groups", "positions", "time", "recorded", *model.takes}
    ):
        path = f"{type(model).__module__}:{type(model).__name__}"
        name = next((n for n, each in (MODELS | RIVALS).items() if each.path == path), str(model))
        able = [n for n, each in MODELS.items() if field in each.takes]
        other = f", or use one of: {', '.join(able)}" if able else ""
        raise InputError(f'The model {name} does not take "{field}". Leave that out{other}.')

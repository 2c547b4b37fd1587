"""The table of model names. It holds import strings, so that reading it imports no model."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from aleator.errors import InputError, suggestion
from aleator.models import settings as s
from aleator.models.paths import locate

if TYPE_CHECKING:
    from aleator.models.interface import Model


@dataclass(frozen=True)
class Entry:
    path: str
    settings: type[s.Settings]

    @property
    def module(self) -> str:
        return self.path.partition(":")[0]

    @property
    def is_network(self) -> bool:
        return issubclass(self.settings, s.NetworkSettings)


MODELS = {
    "auto": Entry("aleator.models.ensembles.auto:Auto", s.AutoSettings),
    "hvbll_ensemble": Entry(
        "aleator.models.ensembles.hvbll_ensemble:HvbllEnsemble", s.EnsembleSettings
    ),
    "robust": Entry("aleator.models.ensembles.robust:Robust", s.EnsembleSettings),
    "hvbll": Entry("aleator.models.last_layer.hvbll:Hvbll", s.HvbllSettings),
    "vbll": Entry("aleator.models.last_layer.vbll:Vbll", s.VbllSettings),
    "ldbll": Entry("aleator.models.last_layer.ldbll:Ldbll", s.LdbllSettings),
    "mc_dropout": Entry("aleator.models.networks.mc_dropout:McDropout", s.McDropoutSettings),
    "pnn": Entry("aleator.models.networks.pnn:Pnn", s.PnnSettings),
    "swag": Entry("aleator.models.networks.swag:Swag", s.SwagSettings),
    "dvi": Entry("aleator.models.networks.dvi:Dvi", s.DviSettings),
    "mdn": Entry("aleator.models.networks.mdn:Mdn", s.MdnSettings),
    "deep_ensemble": Entry(
        "aleator.models.networks.deep_ensemble:DeepEnsemble", s.DeepEnsembleSettings
    ),
    "exact_gp": Entry("aleator.models.gp.exact_gp:ExactGp", s.ExactGpSettings),
    "vgp": Entry("aleator.models.gp.vgp:Vgp", s.VgpSettings),
    "concrete_dropout": Entry(
        "aleator.models.networks.concrete_dropout:ConcreteDropout", s.ConcreteDropoutSettings
    ),
    "flipout": Entry("aleator.models.networks.flipout:Flipout", s.FlipoutSettings),
    "network": Entry("aleator.models.networks.plain_network:PlainNetwork", s.PlainNetworkSettings),
    "lasso": Entry("aleator.models.classical.lasso:Lasso", s.Settings),
    "random_forest": Entry(
        "aleator.models.classical.random_forest:RandomForest", s.RandomForestSettings
    ),
    "svr": Entry("aleator.models.classical.svr:Svr", s.SvrSettings),
    "constant": Entry("aleator.models.classical.constant:Constant", s.Settings),
    "bayesian_ridge": Entry("aleator.models.classical.bayesian_ridge:BayesianRidge", s.Settings),
    "gp_matern": Entry("aleator.models.gp.gp_matern:GpMatern", s.GaussianProcessSettings),
    "extra_trees": Entry("aleator.models.classical.extra_trees:ExtraTrees", s.ExtraTreesSettings),
}


def entry(name: str) -> Entry:
    if isinstance(name, str) and ":" in name:
        locate(name)
        return Entry("aleator.models.external:Estimator", s.ExternalSettings)
    if name not in MODELS:
        raise InputError(f'There is no model "{name}". {suggestion(str(name), MODELS)}')
    return MODELS[name]


def resolve_settings(name: str, given: Mapping[str, Any]) -> s.Settings:
    """The model's defaults, with `given` in their place."""
    return entry(name).settings.parse(given, f"Settings of {name}")


def build(name: str, given: Mapping[str, Any], device: str = "cpu") -> "Model[Any]":
    if entry(name).settings is s.ExternalSettings:
        from aleator.models.external import build_external  # planning must not import NumPy

        return build_external(name, given, device)
    module, _, attribute = entry(name).path.partition(":")
    model: Model[Any] = getattr(import_module(module), attribute)(
        resolve_settings(name, given), device
    )
    return model

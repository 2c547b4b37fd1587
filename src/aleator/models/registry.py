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
    "auto": Entry("aleator.models.auto:Auto", s.AutoSettings),
    "hvbll_ensemble": Entry("aleator.models.hvbll_ensemble:HvbllEnsemble", s.EnsembleSettings),
    "robust": Entry("aleator.models.robust:Robust", s.EnsembleSettings),
    "hvbll": Entry("aleator.models.hvbll:Hvbll", s.HvbllSettings),
    "vbll": Entry("aleator.models.vbll:Vbll", s.VbllSettings),
    "ldbll": Entry("aleator.models.ldbll:Ldbll", s.LdbllSettings),
    "mc_dropout": Entry("aleator.models.mc_dropout:McDropout", s.McDropoutSettings),
    "pnn": Entry("aleator.models.pnn:Pnn", s.PnnSettings),
    "swag": Entry("aleator.models.swag:Swag", s.SwagSettings),
    "dvi": Entry("aleator.models.dvi:Dvi", s.DviSettings),
    "mdn": Entry("aleator.models.mdn:Mdn", s.MdnSettings),
    "deep_ensemble": Entry("aleator.models.deep_ensemble:DeepEnsemble", s.DeepEnsembleSettings),
    "exact_gp": Entry("aleator.models.exact_gp:ExactGp", s.ExactGpSettings),
    "vgp": Entry("aleator.models.vgp:Vgp", s.VgpSettings),
    "concrete_dropout": Entry(
        "aleator.models.concrete_dropout:ConcreteDropout", s.ConcreteDropoutSettings
    ),
    "flipout": Entry("aleator.models.flipout:Flipout", s.FlipoutSettings),
    "network": Entry("aleator.models.plain_network:PlainNetwork", s.PlainNetworkSettings),
    "lasso": Entry("aleator.models.lasso:Lasso", s.Settings),
    "random_forest": Entry("aleator.models.random_forest:RandomForest", s.RandomForestSettings),
    "svr": Entry("aleator.models.svr:Svr", s.SvrSettings),
    "constant": Entry("aleator.models.constant:Constant", s.Settings),
    "bayesian_ridge": Entry("aleator.models.bayesian_ridge:BayesianRidge", s.Settings),
    "gp_matern": Entry("aleator.models.gp_matern:GpMatern", s.GaussianProcessSettings),
    "extra_trees": Entry("aleator.models.extra_trees:ExtraTrees", s.ExtraTreesSettings),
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

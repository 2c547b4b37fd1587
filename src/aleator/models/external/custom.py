"""A user's own model, named by its import path."""

import inspect
from collections.abc import Mapping
from typing import Any

from aleator.core.errors import InputError
from aleator.models.external.estimators import Estimator, takes_weights
from aleator.models.external.importing import import_own
from aleator.models.external.paths import locate
from aleator.models.interface import Model


def build_external(path: str, settings: Mapping[str, Any], device: str) -> Model[Any]:
    module, folder, attribute = locate(path)
    imported = import_own(module, folder)
    if not hasattr(imported, attribute):
        raise InputError(f'{path}: {module} has no "{attribute}". Check the name after the colon.')
    maker = getattr(imported, attribute)
    if inspect.isclass(maker) and issubclass(maker, Model):
        return maker(dict(settings), device)
    model = Estimator((path, maker, dict(settings)))
    if takes_weights(maker):
        model.takes = {"weights"}
    return model

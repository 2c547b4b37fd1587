"""Networks as parts of `auto`: one for each fold, stopped on the fold that it does not train on."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from aleator.arrays import Arrays
from aleator.models.ensembles.fold_ensemble import CrossFit, cross_fit
from aleator.models.ensembles.parts.part import Part, Screened
from aleator.models.interface import Predictor
from aleator.models.last_layer.hvbll import Hvbll
from aleator.models.last_layer.student import StudentHvbll
from aleator.models.networks.mdn import Mdn
from aleator.models.networks.network import Network
from aleator.models.settings import MdnSettings, NetworkSettings


class NetworkPart(Part):
    @abstractmethod
    def network(self) -> Network[Any]: ...

    def cross_fit(self, tasks: Sequence[Screened]) -> list[CrossFit]:
        return cross_fit(self.network(), [rows.warped for rows in tasks], self.settings.folds)

    def predictor(self, state: Arrays) -> Predictor:
        return self.network().predictor(state)


class Hvblls(NetworkPart):
    title = "HVBLLs"

    def applies(self, rows: Screened) -> bool:
        return not rows.set_aside

    def network(self) -> Hvbll:
        return Hvbll(self.settings, self.device)


class StudentHvblls(NetworkPart):
    title = "Student-t HVBLLs"

    def applies(self, rows: Screened) -> bool:
        # Where some targets were wild, milder ones are likely to be left.
        return rows.set_aside > 0

    def network(self) -> Hvbll:
        return StudentHvbll(self.settings, self.device)


class Mdns(NetworkPart):
    title = "mixture density networks"

    def network(self) -> Mdn:
        shared = self.settings.model_dump(include=set(NetworkSettings.model_fields))
        return Mdn(MdnSettings(**shared, components=3, loss="nll"), self.device)

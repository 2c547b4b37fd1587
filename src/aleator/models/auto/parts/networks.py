"""Networks as parts of `auto`: one for each fold, stopped on the fold that it does not train on."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from math import inf
from typing import Any

from aleator.core.arrays import Arrays
from aleator.models.auto.parts.part import Part, Screened
from aleator.models.interface import Fit, Predictor
from aleator.models.last_layer.hvbll import Hvbll
from aleator.models.last_layer.student import StudentHvbll
from aleator.models.networks.embedded import MAX_EMBEDDED, Embedded
from aleator.models.networks.folded import fit_on_folds
from aleator.models.networks.mdn import Mdn
from aleator.models.networks.network import Network
from aleator.models.settings import MdnSettings, NetworkSettings

# By effort: the width, the epochs and the most steps.
_EMBEDDED = {"quick": (48, 60, 1000), "normal": (64, 160, 4000), "best": (128, 400, 10_000)}
# By effort: the most rows on which HVBLLs add something to the other parts. They also do
# where there are too many inputs for embeddings.
_HVBLL_ROWS = {"quick": 0, "normal": 300, "best": inf}


class NetworkPart(Part):
    @abstractmethod
    def network(self) -> Network[Any]: ...

    def fit(self, tasks: Sequence[Screened]) -> list[Fit]:
        return fit_on_folds(self.network(), [rows.warped for rows in tasks], self.settings.folds)

    def predictor(self, state: Arrays) -> Predictor:
        return self.network().predictor(state)


class Hvblls(NetworkPart):
    title = "HVBLLs"
    takes_censored = True

    def applies(self, rows: Screened) -> bool:
        return not rows.set_aside

    def can_win(self, rows: Screened, scores: Mapping[str, float]) -> bool:
        is_needed = (
            rows.plain.training.censored is not None or "embedded" not in self.settings.parts
        )
        (count, inputs), most = rows.plain.x.shape, _HVBLL_ROWS[self.settings.effort]
        return is_needed or count <= most or (inputs > MAX_EMBEDDED and most > 0)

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


class EmbeddedNetworks(NetworkPart):
    title = "networks with embeddings"

    def network(self) -> Embedded:
        width, epochs, steps = _EMBEDDED[self.settings.effort]
        s = self.settings
        # The setting `epochs` scales this part's budget along with the others'.
        epochs = max(1, epochs * s.epochs // 300)
        settings = NetworkSettings(
            hidden=(width, width, width // 2),
            activation="silu",
            epochs=epochs,
            max_steps=steps,
            batch_size=192,
            learning_rate=0.012,
            weight_precision=2.0,
            patience=epochs,
        )
        return Embedded(settings, self.device)

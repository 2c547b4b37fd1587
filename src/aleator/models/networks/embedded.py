"""A mixture density network on periodic embeddings of its inputs (Gorishniy et al. 2022).

It is trained mostly by CRPS, which does not give up on the rows that it finds hard, as NLL does.
"""

import numpy as np

from aleator.core.arrays import Arrays
from aleator.models.interface import Task
from aleator.models.likelihoods import mixture_crps
from aleator.models.networks.network import Network, Output, bounded
from aleator.models.settings import NetworkSettings
from aleator.training.backend import (
    Tensor,
    add_product,
    constant,
    library,
    log_softmax,
    thirds,
)
from aleator.training.batches import Batch
from aleator.training.draws import Draws
from aleator.training.layers import Parameters, initial_layer, initial_layers, linear
from aleator.transforms.outliers import resolution

_WAVES, _CHANNELS, _COMPONENTS = 8, 3, 2
# More inputs than this are only scaled.
MAX_EMBEDDED = 40
_NLL_SHARE, _SOFT_LIMIT = 0.1, 4.0


class Embedded(Network[NetworkSettings]):
    runs_on_numpy = True

    def initial(self, rng: np.random.Generator, task: Task, noise_prior: float) -> Arrays:
        inputs = task.x.shape[1]
        arrays = {"gain": np.ones((1, inputs))}
        if inputs <= MAX_EMBEDDED:
            arrays |= {
                "frequency": rng.normal(0, 1, (inputs, _WAVES, 1)),
                "phase": rng.uniform(-np.pi, np.pi, (inputs, _WAVES, 1)),
                "channels.weight": rng.normal(0, 0.3 / _WAVES**0.5, (inputs, _CHANNELS, _WAVES)),
            }
        width = inputs * (1 + _CHANNELS) if inputs <= MAX_EMBEDDED else inputs
        head = initial_layer(rng, "head", self.settings.hidden[-1], 3 * _COMPONENTS, gain=0.1)
        head["head.bias"][0, _COMPONENTS : 2 * _COMPONENTS] = np.log(noise_prior) + np.array(
            [-1, 0.5]
        )
        floor = np.full((1, 1), max(1e-5 * noise_prior, resolution(task.y) ** 2))
        body = initial_layers(rng, "body", (width, *self.settings.hidden), 1.4)
        return arrays | body | head | {"variance_floor": floor}

    def precision(self, name: str, inputs: int) -> float:
        return self.settings.weight_precision if name.endswith((".weight", "gain")) else 0.0

    def forward(self, parameters: Parameters, x: Tensor, random: Draws | None) -> Output:
        xp = library(x)
        x = x / xp.sqrt(1 + (x / _SOFT_LIMIT) ** 2)
        features = x * parameters["gain"]
        if "frequency" in parameters:
            angles = add_product(parameters["phase"], parameters["frequency"], x.mT[:, :, None])
            channels = parameters["channels.weight"] @ xp.cos(angles)
            channels = channels.reshape(len(channels), _CHANNELS * x.shape[2], x.shape[1])
            features = xp.concatenate([features, channels.mT], axis=-1)
        mean, log_variance, logits = thirds(
            linear(parameters, "head", self.body(parameters, features))
        )
        variance = xp.exp(bounded(log_variance)) + constant(parameters["variance_floor"])
        return Output(mean, variance, log_weight=log_softmax(logits))

    def loss(self, parameters: Parameters, batch: Batch) -> Tensor:
        output = self.forward(parameters, batch.x, None)
        crps = self._crps(output, batch)
        # In units of its own size, so that the prior is as strong as beside an NLL.
        unit = (crps.detach() + 0.2 * batch.noise_prior[:, 0].sqrt()) / 1.3
        return crps / unit + _NLL_SHARE * batch.average(output.nll(batch))

    def validation_loss(self, parameters: Parameters, batch: Batch) -> Tensor:
        return self._crps(self.forward(parameters, batch.x, None), batch)

    def _crps(self, output: Output, batch: Batch) -> Tensor:
        assert output.log_weight is not None
        weight = output.log_weight.exp()
        return batch.average(mixture_crps(batch.y, output.mean, output.noise_variance, weight))

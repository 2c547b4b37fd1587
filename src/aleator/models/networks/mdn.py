"""A mixture density network (Bishop 1994). All variance is aleatoric."""

import numpy as np

from aleator.core.arrays import Arrays
from aleator.models.interface import Task
from aleator.models.networks.mdn_losses import LOSSES, MEAN_ONLY
from aleator.models.networks.mean_only import with_held_out_variance
from aleator.models.networks.network import Network, Output, bounded
from aleator.models.settings import MdnSettings
from aleator.training.backend import (
    Tensor,
    constant,
    library,
    log_softmax,
    thirds,
)
from aleator.training.batches import Batch, Member
from aleator.training.draws import Draws
from aleator.training.layers import Parameters, initial_layer, linear
from aleator.transforms.outliers import resolution

# A component that shrinks onto repeated targets, such as integer scores, would earn an unbounded
# density. Its variance stays above this share of the estimated noise, and it stays wider than
# half the usual step between the target's values.
_MIN_VARIANCE_SHARE = 1e-3


class Mdn(Network[MdnSettings]):
    runs_on_numpy = True

    def initial(self, rng: np.random.Generator, task: Task, noise_prior: float) -> Arrays:
        count = self.settings.components
        head = initial_layer(rng, "head", self.settings.hidden[-1], 3 * count, gain=0.1)
        # Components that start apart can find separate modes.
        offsets = np.sqrt(noise_prior) * (np.arange(count) - (count - 1) / 2) / count
        head["head.bias"][0, : 2 * count] = [*offsets, *[np.log(noise_prior)] * count]
        floor = np.full((1, 1), max(_MIN_VARIANCE_SHARE * noise_prior, resolution(task.y) ** 2))
        return self.initial_body(rng, task) | head | {"variance_floor": floor}

    def forward(self, parameters: Parameters, x: Tensor, random: Draws | None) -> Output:
        mean, log_variance, logits = thirds(linear(parameters, "head", self.body(parameters, x)))
        variance = library(x).exp(bounded(log_variance)) + constant(parameters["variance_floor"])
        output = Output(mean, variance, log_weight=log_softmax(logits))
        if "held_out_variance" in parameters:
            return Output(output.overall_mean()[..., None], parameters["held_out_variance"])
        return output

    def loss(self, parameters: Parameters, batch: Batch) -> Tensor:
        return LOSSES[self.settings.loss](self.forward(parameters, batch.x, None), batch)

    def validation_loss(self, parameters: Parameters, batch: Batch) -> Tensor:
        return self.loss(parameters, batch)

    def member_tasks(self, task: Task) -> list[Task]:
        if self.settings.loss in MEAN_ONLY:
            return [task.with_validation(self.settings.validation_fraction)]
        return super().member_tasks(task)

    def conclude(self, arrays: Arrays, member: Member) -> Arrays:
        mean_only = self.settings.loss in MEAN_ONLY
        return with_held_out_variance(self, arrays, member) if mean_only else arrays

"""Error bars for networks that were trained for their mean alone."""

import numpy as np

from aleator.core.arrays import Arrays
from aleator.models.networks.network import N, Network
from aleator.training.batches import Member

_MIN_VARIANCE = 1e-8


def with_held_out_variance(network: Network[N], arrays: Arrays, member: Member) -> Arrays:
    """Add "held_out_variance": the mean squared error on the member's validation rows."""
    parameters = network.tensors({name: array[None] for name, array in arrays.items()})
    (x,) = network.tensors({"x": member.validation.x[None]}).values()
    mean = network.forward(parameters, x, None).overall_mean()[0].cpu().numpy()
    squares = (member.validation.y - mean) ** 2
    variance = max(float(np.average(squares, weights=member.validation.weights)), _MIN_VARIANCE)
    return arrays | {"held_out_variance": np.full((1, 1), variance)}

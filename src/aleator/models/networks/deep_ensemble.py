"""Gaussian networks from different starts, mixed equally (Lakshminarayanan et al. 2017)."""

from dataclasses import replace

from aleator.core.seeds import derive_seed
from aleator.models.interface import Task
from aleator.models.networks.gaussian_head import GaussianNetwork
from aleator.models.settings import DeepEnsembleSettings


class DeepEnsemble(GaussianNetwork[DeepEnsembleSettings]):
    def member_tasks(self, task: Task) -> list[Task]:
        (shared,) = super().member_tasks(task)
        seeds = (derive_seed(task.seed, f"member {i}") for i in range(self.settings.members))
        return [replace(shared, seed=seed) for seed in seeds]

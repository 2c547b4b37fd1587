"""Tensors stay on the device that was asked for."""

import os
from dataclasses import replace

import numpy as np
import pytest
import torch
from test_models import NEW_X, NEW_Y, X, Y, brief, rows
from torch.overrides import TorchFunctionMode

from aleator import Regressor
from aleator.core.errors import InputError
from aleator.core.observations import Observations
from aleator.models.interface import Task
from aleator.models.last_layer.hvbll import Hvbll
from aleator.models.networks.mdn_losses import LOSSES
from aleator.models.networks.swag import Swag
from aleator.models.registry import MODELS, build
from aleator.training import devices
from aleator.training.devices import resolve_device

# `make gpu-check DEVICE=cpu` tries the tests themselves.
GPU = os.environ.get("ALEATOR_TEST_DEVICE", "cuda")
NETWORKS = [name for name, entry in MODELS.items() if entry.is_network]


class AsIfOnAGpu(TorchFunctionMode):
    """The CPU plays the GPU, and "meta" plays the CPU that torch falls back to.

    A tensor made without the device then lands on "meta". A GPU also refuses NumPy arrays as
    operands, and gives none up without `.cpu()`.
    """

    fetched = None

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name = function.__name__
        if name in ("numpy", "__array__"):
            assert args[0] is self.fetched, "numpy() without cpu()"
        elif name not in ("tensor", "as_tensor", "__getitem__"):
            assert not any(isinstance(each, np.ndarray) for each in args), f"an array in {name}"
        result = function(*args, **kwargs or {})
        assert not getattr(result, "is_meta", False), f"{name} was not given the device"
        if name == "cpu":
            self.fetched = result = result.clone()
        return result


def fit_and_predict(name, monkeypatch, **settings):
    monkeypatch.delattr(torch, "from_numpy")  # it always gives a tensor on the CPU
    if name == "auto":
        settings["parts"] = ["hvbll", "mdn"]  # its other parts are always on the CPU
    model = Regressor(name, settings=brief(name) | {"epochs": 6} | settings, device="cpu")
    with torch.device("meta"), AsIfOnAGpu():
        return model.fit(X, Y).predict(X)


@pytest.mark.parametrize("settings", [{"patience": None}, {"batch_size": 16, "patience": 1}])
@pytest.mark.parametrize("name", NETWORKS)
def test_training_and_prediction_leave_no_tensor_on_the_wrong_device(name, settings, monkeypatch):
    assert np.isfinite(fit_and_predict(name, monkeypatch, **settings)).all()


@pytest.mark.parametrize("loss", LOSSES)
def test_no_mdn_loss_does(loss, monkeypatch):
    assert np.isfinite(fit_and_predict("mdn", monkeypatch, loss=loss)).all()


@pytest.mark.parametrize(
    "fault",
    [lambda x: x + torch.zeros(1), lambda x: x.numpy(), lambda x: x * np.ones(1)],
    ids=["no device", "no cpu()", "an array"],
)
def test_the_check_finds_a_planted_fault(fault, monkeypatch):
    monkeypatch.setattr(Hvbll, "log_variance", lambda self, parameters, x: fault(x))
    with pytest.raises(AssertionError):
        fit_and_predict("hvbll", monkeypatch)


def test_a_gpu_that_was_asked_for_or_allocated_is_not_silently_replaced(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.delenv("SLURM_GPUS_ON_NODE", raising=False)
    assert resolve_device("auto").type == "cpu"
    with pytest.raises(InputError, match='The device is "cuda", but torch'):
        resolve_device("cuda")
    monkeypatch.setenv("SLURM_GPUS_ON_NODE", "1")
    with pytest.raises(InputError, match="Slurm gave this job a GPU"):
        resolve_device("auto")


def test_a_card_without_kernels_is_passed_over_or_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 99)
    monkeypatch.setattr(devices, "_fault_of", devices._fault_of.__wrapped__)

    def without_kernels(*shape, device):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch, "ones", without_kernels)
    assert resolve_device("auto").type == "cpu"
    with pytest.raises(InputError, match="no kernel image"):
        resolve_device("cuda")


def test_swag_halves_a_stack_that_does_not_fit(monkeypatch):
    model, iterates = build("swag", brief("swag")), Swag.iterates
    tasks = [Task(Observations(X, Y), seed=seed) for seed in range(3)]
    whole = model.fit(tasks)

    def only_alone(self, stack, steps):
        if len(stack.values) > 1:
            raise torch.OutOfMemoryError
        return iterates(self, stack, steps)

    monkeypatch.setattr(Swag, "iterates", only_alone)
    for one, other in zip(whole, model.fit(tasks), strict=True):
        np.testing.assert_allclose(one.state["head.bias"], other.state["head.bias"], atol=1e-4)


@pytest.mark.cuda
@pytest.mark.parametrize("name", NETWORKS)
def test_cuda_trains_as_well_as_the_cpu_and_its_fit_predicts_the_same_there(name):
    on_cpu, on_gpu = (Regressor(name, device=device).fit(*rows(200)) for device in ("cpu", GPU))
    p = on_gpu.predict_distribution(NEW_X)
    # Dropout masks and rounding differ between the devices, so two fits agree only in quality.
    expected = on_cpu.predict_distribution(NEW_X).log_prob(NEW_Y).mean()
    assert p.log_prob(NEW_Y).mean() == pytest.approx(expected, abs=0.1)
    moved = replace(on_gpu.fitted_.first, model=build(name, {}, "cpu")).predict(NEW_X)
    np.testing.assert_allclose([moved.mean, moved.std], [p.mean, p.std], atol=1e-3)

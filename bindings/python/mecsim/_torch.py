"""The only module that imports PyTorch."""

from typing import Any

import torch

from .agents import Network


class ScaledSequential(torch.nn.Sequential):  # type: ignore[misc, unused-ignore]
    shift: torch.Tensor
    scale: torch.Tensor

    @classmethod
    def from_network(cls, network: Network) -> "ScaledSequential":
        modules: list[torch.nn.Module] = []
        for weights, biases in network.layers:
            linear = torch.nn.Linear(weights.shape[1], weights.shape[0])
            linear.load_state_dict({"weight": torch.tensor(weights), "bias": torch.tensor(biases)})
            modules += [linear, torch.nn.ReLU()]
        copy = cls(*modules[:-1])
        copy.register_buffer("shift", torch.tensor(network.shift), persistent=False)
        copy.register_buffer("scale", torch.tensor(network.scale), persistent=False)
        return copy

    def forward(self, input: torch.Tensor) -> Any:
        return super().forward((input - self.shift) * self.scale)

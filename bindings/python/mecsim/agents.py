"""Agent files from `mecsim train`, in NumPy and PyTorch. Loading executes no code from the file."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray
from safetensors import SafetensorError, safe_open

from ._library import BadInput, FilePath

if TYPE_CHECKING:
    import torch

Floats = NDArray[np.float32]
_FORMAT_VERSIONS = ("1", "2")


@dataclass(frozen=True)
class Network:
    """Linear layers with ReLU between them. The first layer receives (inputs - shift) * scale."""

    features: tuple[str, ...]
    shift: Floats
    scale: Floats
    layers: tuple[tuple[Floats, Floats], ...]  # weights as outputs x inputs, and biases

    def __call__(self, inputs: ArrayLike) -> Floats:
        values = (np.asarray(inputs, np.float32) - self.shift) * self.scale
        for depth, (weights, biases) in enumerate(self.layers):
            values = (np.maximum(values, 0) if depth else values) @ weights.T + biases
        return values

    def to_torch(self) -> "torch.nn.Sequential":
        """A trainable copy, whose `state_dict` has the file's tensors. It scales its inputs as the original does."""
        from ._torch import ScaledSequential

        return ScaledSequential.from_network(self)


@dataclass(frozen=True)
class Agent:
    policy: str
    networks: dict[str, Network]


def _build_network(name: str, metadata: dict[str, str], tensors: dict[str, Floats]) -> Network:
    layers: list[tuple[Floats, Floats]] = []
    while not layers or f"{name}.{2 * len(layers)}.weight" in tensors:
        layers.append((tensors[f"{name}.{2 * len(layers)}.weight"], tensors[f"{name}.{2 * len(layers)}.bias"]))
    features, shift, scale = (
        json.loads(metadata[f"{name}.{key}"]) for key in ("features", "input_shift", "input_scale")
    )
    network = Network(tuple(features), np.array(shift, np.float32), np.array(scale, np.float32), tuple(layers))
    network(np.zeros(len(features)))  # Fails if the shapes disagree.
    return network


def load_agent(path: FilePath) -> Agent:
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            if metadata.get("mecsim_agent_version") not in _FORMAT_VERSIONS:
                raise ValueError(f"`mecsim_agent_version` is not one of {_FORMAT_VERSIONS}")
            tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 (not a dict)
        names = sorted(key.removesuffix(".features") for key in metadata if key.endswith(".features"))
        return Agent(metadata["policy"], {name: _build_network(name, metadata, tensors) for name in names})
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise BadInput(f"{path}: cannot read this agent file: {error}; make one with `mecsim train`") from error

"""CPU microseconds per training step, compared with PyTorch and Stable-Baselines3."""

import os
from pathlib import Path

from measurement import SCENARIOS, measure_resources, read_printed_metrics

PEERS = Path(__file__).parent / "peers"
DQN_STEPS = 10_000 * 30


def run_benchmark(mecsim: Path, temporary_directory: Path) -> dict[str, float]:
    """PyTorch's time per step is constant during training, so it runs only 500 of the 10,000 episodes."""
    python = os.environ["PEER_PYTHON"]
    pytorch_us = read_printed_metrics(python, PEERS / "pytorch_dag_dqn.py", 500)["cpu_us_per_step"]
    training = measure_resources(
        mecsim, "train", SCENARIOS / "smart-factory.yaml", "--policy=dqn", "-o", temporary_directory / "dqn.safetensors"
    )
    dqn_us = 1e6 * training.cpu_s / DQN_STEPS
    peer_metrics = read_printed_metrics(python, PEERS / "sb3_pendulum.py")
    mecsim_metrics = read_printed_metrics(mecsim.parent / "tests/bench/pendulum")
    return {
        "pytorch_dqn": pytorch_us,
        "mecsim_dqn": dqn_us,
        "ratio_dqn": pytorch_us / dqn_us,
        "stable_baselines_ppo": peer_metrics["cpu_us_per_step"],
        "mecsim_ppo": mecsim_metrics["cpu_us_per_step"],
        "ratio_ppo": peer_metrics["cpu_us_per_step"] / mecsim_metrics["cpu_us_per_step"],
        "stable_baselines_return": peer_metrics["return"],
        "mecsim_return": mecsim_metrics["return"],
    }

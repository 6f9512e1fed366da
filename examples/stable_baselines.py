"""Trains Stable-Baselines3's PPO, and compares it with built-in policies: python stable_baselines.py [STEPS]"""

import sys

import mecsim
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

SCENARIO = "partial-offloading"

torch.set_num_threads(1)
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000
# All 48 tasks are placed before any ends, and PPO would credit their rewards to the last action. They share nothing in
# this scenario, so an episode of one step loses nothing, and returns each reward immediately.
options = {"scenario": SCENARIO, "overrides": {"cells.0.count": 1, "cells.0.devices.count": 1}}
env = make_vec_env(mecsim.OffloadEnv, n_envs=32, seed=1, env_kwargs=options)
model = PPO("MlpPolicy", env, n_steps=64, batch_size=256, policy_kwargs={"log_std_init": -1}, seed=1, device="cpu")
model.learn(steps)

agent = mecsim.offload_policy(lambda observation, mask: model.predict(observation, deterministic=True)[0])
print(mecsim.run(SCENARIO, ["random", "greedy", ("ppo", agent)], overrides={"episodes": 50}).compare())

"""Stable-Baselines3's PPO on Pendulum, set up as in ../pendulum.c: sb3_pendulum.py [STEPS [SEED]]"""

import sys
import time

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

if __name__ == "__main__":
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 409_600
    seed = int(sys.argv[2]) if len(sys.argv) > 2 else 0
    torch.set_num_threads(1)
    agent = PPO(
        "MlpPolicy",
        make_vec_env("Pendulum-v1", n_envs=4, seed=seed),
        learning_rate=0.001,
        gamma=0.9,
        gae_lambda=0.95,
        clip_range=0.2,
        n_steps=1024,
        batch_size=256,
        n_epochs=2,
        max_grad_norm=0.5,
        policy_kwargs={"net_arch": [64, 64], "activation_fn": torch.nn.ReLU},
        seed=seed,
        device="cpu",
    )
    start = time.process_time()
    agent.learn(steps)
    cpu_us = (time.process_time() - start) * 1e6
    mean_return, _ = evaluate_policy(agent, make_vec_env("Pendulum-v1", n_envs=20, seed=seed + 4), n_eval_episodes=100)
    print(f"cpu_us_per_step {cpu_us / agent.num_timesteps:.3f} return {mean_return:.1f}")

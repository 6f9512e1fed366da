"""Trains Stable-Baselines3's PPO on busy-cells, and compares it with greedy: delayed_rewards.py [STEPS [DURATION_S]]"""

import sys
import time

import mecsim
import numpy as np
import torch
from gymnasium.spaces import Discrete
from mecsim.sb3 import MecsimVecEnv, RewardCreditCallback
from stable_baselines3 import PPO

SCENARIO = "busy-cells"
STAGE_COUNT = 4
LOCAL_FIT = mecsim.OffloadEnv(SCENARIO).feature_names.index("local_fit")
# By action: the fractions of the rest of a task that go to the device, the edge and the cloud.
REST_SPLITS = np.array([[1, 0, 0], [0, 1, 0], [0, 0.8, 0.2], [0, 0.6, 0.4], [0, 0.3, 0.7], [0, 0, 1]])


def convert_actions(observations, actions):
    """The device keeps the share that it can finish by the deadline, and the action places the rest."""
    local_shares = 0.999 * observations[..., LOCAL_FIT, None].astype(float)
    return np.minimum(1, local_shares * [1, 0, 0] + (1 - local_shares) * REST_SPLITS[actions])


def choose_weights(model, observations):
    return convert_actions(observations, model.predict(observations, deterministic=True)[0])


def evaluate_policy(model):
    """Returns the mean reward of the deterministic policy on 16 episodes that training and the study do not use."""
    envs = mecsim.OffloadVectorEnv(16, SCENARIO, max_steps=2000)
    observations, _ = envs.reset(options={"replication": 100})
    total_reward = 0
    for _ in range(2000):
        observations, rewards, *_ = envs.step(choose_weights(model, observations))
        total_reward += rewards.mean()
    return total_reward / 2000


torch.set_num_threads(1)
step_count = int(sys.argv[1]) if len(sys.argv) > 1 else 2**18
env = MecsimVecEnv(
    "mecsim/Offload-v0", 16, scenario=SCENARIO, action_fn=convert_actions, action_space=Discrete(len(REST_SPLITS))
)
settings = {"n_steps": 512, "batch_size": 512, "n_epochs": 5, "gamma": 0, "ent_coef": 0.02, "learning_rate": 1e-3}
model = PPO("MlpPolicy", env, **settings, seed=1, device="cpu")
training_s = 0
for _ in range(STAGE_COUNT):
    start_s = time.process_time()
    model.learn(step_count // STAGE_COUNT, RewardCreditCallback(), reset_num_timesteps=False)
    training_s += time.process_time() - start_s
    print(f"{model.num_timesteps} steps, {training_s:.0f} CPU s: reward {evaluate_policy(model):.3f}", flush=True)

agent = mecsim.offload_policy(lambda observation, mask: choose_weights(model, observation))
rest_on_edge = mecsim.offload_policy(lambda observation, mask: convert_actions(observation, 1))
overrides = {"duration": f"{sys.argv[2]} s"} if len(sys.argv) > 2 else {}
policies = ["greedy", ("rest_on_edge", rest_on_edge), ("ppo", agent)]
print(mecsim.run(SCENARIO, policies, overrides=overrides, log="summary").compare())

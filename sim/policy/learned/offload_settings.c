#include "sim/policy/learned/offload_settings.h"

#include "rl/agent_file.h"
#include "sim/forecast/split_search.h"
#include "sim/scenario/reading.h"

#include <math.h>

#define FRACTION(member, value, ...)                                                                                   \
  NUMBER_KEY(#member, OffloadSettings, member, NONE, __VA_ARGS__, .default_value = #value, .maximum = 1)
#define COUNT(member, value, max_value, help)                                                                          \
  KEY_AT(#member, KEY_COUNT, OffloadSettings, member, help, .default_value = #value, .minimum = 1,                     \
         .maximum = (max_value))
#define NOISE(member, value, help)                                                                                     \
  NUMBER_KEY(#member, OffloadSettings, member, NONE, help, .default_value = #value, .minimum = 0.001, .maximum = 10)

const Key offload_keys[] = {
    EDGE_SCOPE_KEY(OffloadSettings),
    KEY_AT("order", KEY_CHOICE, OffloadSettings, order, ORDER_HELP, .default_value = "none",
           CHOICES("none", "fifo", "deadline", "shortest", "learned")),
    KEY_AT("upload_priority", KEY_FLAG, OffloadSettings, upload_priority, UPLOAD_PRIORITY_HELP,
           .default_value = "true"),
    KEY_AT("inputs", KEY_CHOICE, OffloadSettings, inputs,
           "With forecast it starts as marginal-cost; with observation it learns from the features of Offload-v0",
           .default_value = "forecast", CHOICES("forecast", "observation")),
    KEY_AT("as_published", KEY_FLAG, OffloadSettings, as_published,
           "The paper's agent: `inputs: observation`, with no penalty for delaying earlier tasks and no "
           "redistribution of an oversized local share",
           .default_value = "false"),
    COUNT(hidden_layers, 2, RL_MAX_HIDDEN_LAYERS, "Hidden layers of each network"),
    KEY_AT("hidden_width", KEY_COUNT, OffloadSettings, hidden_width,
           "Units in each hidden layer; by default 32, or 64 with `inputs: observation`", .minimum = 1,
           .maximum = RL_MAX_WIDTH),
    FRACTION(learning_rate, 0.001, "PPO's step size at the start; it decays to 0", .positive = true),
    FRACTION(discount, automatic,
             "Weight of the cell's next decision: 0.95, or 0.8 with `inputs: observation`. Unused where tasks cannot "
             "affect each other"),
    FRACTION(gae_lambda, 0.5,
             "The lambda of PPO's advantage estimation and, with `inputs: forecast`, of DQN's returns"),
    FRACTION(clip, 0.2, "PPO's limit on the change of an action's probability", .positive = true),
    FRACTION(entropy, 0.2, "PPO's entropy bonus for choices of a tier or a task; it decays to 0"),
    COUNT(rollout_steps, 2048, 1 << 20, "Decisions between PPO's updates"),
    COUNT(batch_size, 128, 1 << 14, "Decisions in each gradient step"),
    COUNT(epochs, 2, 100, "Passes of PPO over each rollout"),
    {0},
};

const Key share_keys[] = {
    NOISE(noise_start, 0.4, "Standard deviation of the shares' logits at the start of training"),
    NOISE(noise_end, 0.02, "The same at its end"),
    {0},
};

const Key tier_set_keys[] = {
    FRACTION(set_learning_rate, automatic,
             "DQN's step size, which decays to 0 from 0.003, or from 0.001 with `inputs: observation`",
             .positive = true),
    FRACTION(
        epsilon_start, automatic,
        "DQN's probability of a random tier set at the start of training: 0.03, or 0.2 with `inputs: observation`"),
    FRACTION(epsilon_end, 0.01, "The same at its end"),
    COUNT(replay_size, 100000, 10000000, "Capacity of DQN's replay buffer, in decisions"),
    COUNT(update_period, 32, 1 << 14, "Decisions between DQN's gradient steps"),
    COUNT(return_steps, 1, 100, "With `inputs: observation`, rewards that DQN sums before it bootstraps"),
    {0},
};

OffloadSettings offload_resolve_settings(const PolicySpec *spec) {
  OffloadSettings settings = *(const OffloadSettings *)spec->settings;
  const char *path = settings.training.agent;
  if (path)
    settings.inputs = path != PRETRAINED_AGENT && rl_agent_lacks_network(path, VALUE_NETWORK_NAME) ? INPUTS_OBSERVATION
                                                                                                   : INPUTS_FORECAST;
  if (settings.as_published) settings.inputs = INPUTS_OBSERVATION;
  bool observes = settings.inputs == INPUTS_OBSERVATION;
  if (!settings.hidden_width) settings.hidden_width = observes ? 64 : 32;
  if (isnan(settings.discount)) settings.discount = observes ? 0.8 : 0.95;
  if (isnan(settings.set_learning_rate)) settings.set_learning_rate = observes ? 0.001 : 0.003;
  if (isnan(settings.epsilon_start)) settings.epsilon_start = observes ? 0.2 : 0.03;
  return settings;
}

static RlShape get_hidden_shape(const OffloadSettings *settings) {
  return (RlShape){.hidden_layer_count = settings->hidden_layers, .width = settings->hidden_width};
}

RlPpoConfig offload_get_ppo_config(const OffloadSettings *settings, RlActionKind kind, float discount) {
  return (RlPpoConfig){.kind = kind,
                       .shape = get_hidden_shape(settings),
                       .learning_rate = settings->learning_rate,
                       .discount = discount,
                       .gae_lambda = settings->gae_lambda,
                       .clip = settings->clip,
                       .rollout_steps = settings->rollout_steps,
                       .batch_size = settings->batch_size,
                       .epochs = settings->epochs,
                       .deviation_start = settings->noise_start,
                       .deviation_end = settings->noise_end,
                       .entropy_weight = settings->entropy,
                       .max_gradient_norm = 1,
                       .anneal = true,
                       .fit_scaling = true};
}

RlDqnConfig offload_get_dqn_config(const OffloadSettings *settings, float discount) {
  return (RlDqnConfig){.shape = get_hidden_shape(settings),
                       .learning_rate = settings->set_learning_rate,
                       .discount = discount,
                       .epsilon_start = settings->epsilon_start,
                       .epsilon_end = settings->epsilon_end,
                       .batch_size = settings->batch_size,
                       .replay_size = settings->replay_size,
                       .target_period = 100,
                       .update_period = settings->update_period,
                       .warmup_steps = 2000,
                       .return_steps = settings->return_steps,
                       .double_q = true,
                       .anneal = true,
                       .fit_scaling = true};
}

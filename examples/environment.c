// Runs one episode of the offloading environment, with every task split evenly over its three tiers.
//   cc environment.c $(pkg-config --cflags --libs mecsim) -o environment && ./environment
#include <mecsim.h>

int main(void) {
  mecsim_error error;
  mecsim_env *env = NULL;
  mecsim_status status = mecsim_env_create(&(mecsim_scenario){.path = "partial-offloading"}, NULL, &env, &error);
  if (!status) status = mecsim_env_reset(env, 0, NULL, &error);
  double reward = 0;
  int step_count = 0;
  for (; !status && !env->terminated[0] && !env->truncated[0]; step_count++) {
    env->actions[MECSIM_LOCAL] = env->actions[MECSIM_EDGE] = env->actions[MECSIM_CLOUD] = 1;
    status = mecsim_env_step(env, &error);
    reward += env->rewards[0];
  }
  mecsim_env_destroy(env);
  if (status)
    fprintf(stderr, "%s\n", error.message);
  else
    printf("%d steps, total reward %.3f\n", step_count, reward);
  return status;
}

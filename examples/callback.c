// Compares a callback policy with two built-in ones, on the same jobs.
//   cc callback.c $(pkg-config --cflags --libs mecsim) -o callback && ./callback mobile-app
#include <mecsim.h>

static mecsim_status select_earliest_finish(mecsim_player *player, const mecsim_decision *decision,
                                            mecsim_answer *answer) {
  (void)player;
  const mecsim_node *best = decision->nodes.items;
  for (int i = 1; i < decision->nodes.count; i++)
    if (decision->nodes.items[i].finish_s < best->finish_s) best = &decision->nodes.items[i];
  answer->parts[0] = (mecsim_part){.node = best->id, .share = 1};
  return MECSIM_OK;
}

// The arguments are a scenario and its overrides.
int main(int argc, char **argv) {
  mecsim_scenario scenario = {.path = argv[1],
                              .overrides = (const char *const *)argv + 2,
                              .override_count = argc - 2,
                              .policies = (const char *[]){"random", "least-loaded", "soonest"},
                              .policy_count = 3,
                              .own_policies = &(mecsim_policy){.name = "soonest", .decide = select_earliest_finish},
                              .own_policy_count = 1};
  mecsim_error error;
  mecsim_status status = mecsim_run(&scenario, NULL, NULL, &error);
  if (!status) status = mecsim_compare(MECSIM_DEFAULT_DATABASE, NULL, stdout, &error);
  if (status) fprintf(stderr, "%s\n", error.message);
  return status;
}

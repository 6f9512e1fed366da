// A plug-in that places each task on the node with the earliest finish. The task stays on its device if the delay
// there is at most `patience` times that minimum.
//   cc -shared -fPIC $(pkg-config --cflags mecsim) plugin.c -o mine.so
//   mecsim run mobile-app --set 'policies=[greedy, {label: mine, plugin: mine.so, parameters: {patience: 1.5}}]'
#include <mecsim.h>
#include <stdlib.h>
#include <string.h>

static mecsim_status begin_run(mecsim_player *player) {
  double *local_delay_ratio = player->state = malloc(sizeof *local_delay_ratio);
  if (!local_delay_ratio) return MECSIM_FAILURE;
  *local_delay_ratio = 1;
  for (int i = 0; i < player->parameter_count; i++)
    if (!strcmp(player->parameter_names[i], "patience")) *local_delay_ratio = strtod(player->parameter_values[i], NULL);
  return MECSIM_OK;
}

static mecsim_status decide(mecsim_player *player, const mecsim_decision *decision, mecsim_answer *answer) {
  const mecsim_node *first = decision->nodes.items, *best = first;
  for (const mecsim_node *node = first; node < first + decision->nodes.count; node++)
    if (node->finish_s < best->finish_s) best = node;
  if (first->tier == MECSIM_LOCAL && first->finish_s <= *(double *)player->state * best->finish_s) best = first;
  answer->parts[0] = (mecsim_part){.node = best->id, .share = 1};
  return MECSIM_OK;
}

static void end_run(mecsim_player *player) {
  free(player->state);
}

MECSIM_PLUGIN(.begin_run = begin_run, .decide = decide, .end_run = end_run);

#include "sim/model/engine/overload.h"

#include "sim/model/engine/job_transfers.h"
#include "sim/model/engine/transmit_queue.h"
#include "sim/model/network/radio_access.h"

#include <stdio.h>

typedef struct {
  int64_t length;
  char location[sizeof(GraphName) + 64];
} QueueBacklog;

static void update_longest(QueueBacklog *longest, int64_t length, const char *name, const char *detail) {
  if (length <= longest->length) return;
  longest->length = length;
  snprintf(longest->location, sizeof longest->location, "%s%s", name, detail);
}

static int64_t count_waiting_transfers(const Sim *sim) {
  int64_t count = 0;
  for (const Job *job = sim->jobs.oldest; job; job = job->newer)
    for (const JobTransfer *record = job->transfers; record; record = record->next)
      count += record->transfer.state == TRANSFER_WAITING && !record->ahead;
  return count;
}

static void find_longest_radio_queue(const Sim *sim, QueueBacklog *longest) {
  const Scenario *scenario = sim->scenario;
  const Link *link = nullptr;
  int64_t flow_count = radio_access_find_busiest_link(&sim->network, &link);
  if (link)
    update_longest(longest, flow_count, format_graph_link_name(&scenario->graph, link->id).text,
                   link->direction == UP ? " (up)" : " (down)");
  for (int32_t node = scenario->server_count; sim->transmit_queues && node < scenario->node_count; node++)
    update_longest(longest, find_transmit_queue(sim, node)->length, format_node_name(scenario, node).text,
                   " (transmit queue)");
}

void raise_overload_error(const Sim *sim) {
  QueueBacklog longest = {0, "the predecessors of its tasks"};
  update_longest(&longest, sim->decisions.held_tasks.count, "the servers", ", where the policy finds no free core");
  for (int32_t i = 0; i < sim->compute.nodes.count; i++) {
    const Node *node = sim->compute.nodes.items[i];
    int32_t length = sim->options.plans ? node->execution_count : node_count_admitted(node);
    update_longest(&longest, length, format_node_name(sim->scenario, node->id).text, "");
  }
  for (int32_t i = 0; i < sim->network.link_pairs.count; i++) {
    const Link *pair = sim->network.link_pairs.items[i];
    for (const Link *link = pair; link < pair + 2; link++)
      update_longest(&longest, link->own_transfer_count, format_graph_link_name(&sim->scenario->graph, link->id).text,
                     link->direction == UP ? " (up)" : " (down)");
  }
  find_longest_radio_queue(sim, &longest);
  update_longest(&longest, count_waiting_transfers(sim), "links that are down or out of range", "");
  raise_runtime_error(
      "overloaded: %lld tasks are in the system after %g s, and the longest queue (%lld) is at %s. Add capacity "
      "there, lower the arrival rate, drop work with queue_limit or on_deadline, or raise backlog_limit",
      (long long)sim->jobs.task_count, sim->clock.now_s, (long long)longest.length, longest.location);
}

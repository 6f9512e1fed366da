#include "sim/model/engine/contention_view.h"

#include "sim/model/engine/transfer_record.h"
#include "sim/model/network/paths.h"
#include "sim/model/network/routes.h"
#include "sim/model/network/tcp.h"
#include "sim/model/network/transfers.h"

#include <math.h>

static void add_transfer_count(void *context, const Link *link) {
  *(int32_t *)context += link->transfer_count;
}

static LinkContention get_radio_contention(Network *network, int32_t device, const Link *link) {
  LinkContention radio = {.link = link->spec->sharing == LINK_FAIR ? link : nullptr,
                          .rate_bps = paths_get_radio(network, device, UP, RADIO_UNSHARED).rate_bps};
  if (network->radio_access)
    radio_access_visit_links(network, device, UP, add_transfer_count, &radio.transfer_count);
  else
    radio.transfer_count = link->transfer_count;
  return radio;
}

RouteContention sim_get_route_contention(Sim *sim, int32_t source, int32_t server) {
  Network *network = &sim->network;
  RouteContention contention = {.radio.rate_bps = INFINITY, .wired.rate_bps = INFINITY};
  if (are_nodes_colocated(sim->scenario, source, server)) return contention;
  const Device *device = network_find_device(network, source, server);
  if (device && !device->in_coverage) return contention;
  const Route *route = routes_find(network, source, server);
  double min_rate_bps = INFINITY;
  for (int32_t i = 0; route && i < route->hop_count; i++) {
    const Link *link = route->hops[i].link;
    if (link->id.kind == LINK_RADIO) {
      contention.radio = get_radio_contention(network, source, link);
    } else if (link->is_shared && link->rate_state->rate_bps / (link->transfer_count + 1) < min_rate_bps) {
      contention.wired = (LinkContention){link, link->rate_state->rate_bps, link->transfer_count};
      min_rate_bps = link->rate_state->rate_bps / (link->transfer_count + 1);
    }
  }
  return contention;
}

double sim_get_upload_rate_bps(Sim *sim, int32_t device, double power_w) {
  Device *state = is_device(sim, device) ? radio_get_device(&sim->radio, device) : nullptr;
  if (!state || !state->in_coverage || radio_get_rates_bps(&sim->radio, state)[UP] == 0) return 0;
  return radio_access_get_rate_bps(&sim->network, state, UP, power_w);
}

double sim_estimate_tcp_overhead_s(const Sim *sim, Path path, double bits) {
  const TcpSettings *tcp = &sim->scenario->tcp;
  bool has_overhead = (tcp->correction || sim->options.transport) && bits > 0 && path.rate_bps > 0;
  return has_overhead ? tcp_estimate_overhead_s(tcp, path.latency_s, path.rate_bps, bits) : 0;
}

bool sim_allows_bandwidth_shares(const Sim *sim) {
  return !sim->options.transport;
}

double sim_get_unsent_bits(Sim *sim, const Part *part) {
  const JobTransfer *record = part->task->job->transfers;
  while (record && record->part != part) record = record->next;
  if (!record || record->transfer.state == TRANSFER_PROPAGATING) return 0;
  return fmax(0, record->transfer.bits - transfer_get_sent_bits(&sim->network, &record->transfer));
}

static bool is_overtaken(const NodeGroup *group, const Execution *execution, const Job *job) {
  if (execution->state == EXECUTION_RUNNING && !group->is_preemptive) return false;
  if (group->sharing == SHARING_PRIORITY) return execution->priority < job->workload->priority;
  return group->sharing == SHARING_EDF && execution->absolute_deadline_s > job->absolute_deadline_s;
}

bool sim_get_server_backlog(const Sim *sim, const Task *task, int32_t server, ServerBacklog *backlog) {
  const Node *node = compute_find_node(&sim->compute, server);
  if (sim->delayed_loads || node_count_admitted(node) > MAX_LISTED_EXECUTIONS) return false;
  Execution *executions[MAX_LISTED_EXECUTIONS];
  int32_t admitted_count = compute_list_admitted(node, executions);
  backlog->count = 0;
  backlog->reserved_count = node->execution_count - admitted_count;
  backlog->reserved_s = node->waiting_s;
  for (int32_t i = 0; i < admitted_count; i++) {
    double remaining_s = compute_get_remaining_s(&sim->compute, node, executions[i]);
    if (executions[i]->state == EXECUTION_QUEUED) backlog->reserved_s -= remaining_s;
    if (!is_overtaken(node->group, executions[i], task->job)) backlog->remaining_s[backlog->count++] = remaining_s;
  }
  return true;
}

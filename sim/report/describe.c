// The output of `mecsim check`.
#include "sim/report/describe.h"

#include "sim/report/describe_demand.h"
#include "sim/report/describe_load.h"
#include "sim/report/describe_services.h"
#include "sim/report/describe_stability.h"
#include "sim/scenario/formats/arrival_trace.h"
#include "sim/scenario/radio_channels.h"
#include "sim/scenario/sections.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

constexpr int MAX_LIST_LINES = 20;

static const char *format_count(const Printer *printer, double count, const char *noun) {
  return arena_printf(printer->arena, "%.0f %s%s", count, noun, round(count) == 1 ? "" : "s");
}

static const char *get_choice_name(const Section *section, const char *key, int choice) {
  return section_find_key(section, key)->choices[choice];
}

// Whether line `index` of a list is within the limit. Prints an ellipsis for the first line past it.
static bool is_within_line_limit(const Printer *printer, int32_t index) {
  if (index == MAX_LIST_LINES) fputs("  ...\n", printer->out);
  return index < MAX_LIST_LINES;
}

static void describe_run(const Printer *printer) {
  const Scenario *scenario = printer->scenario;
  fprintf(printer->out, "%s: %s of %s, seed %" PRIu64 ", %s network", scenario->name,
          format_count(printer, scenario->replications, "replication"),
          format_count(printer, scenario->episodes, "episode"), scenario->seed,
          get_choice_name(&SCENARIO_SECTION, "network", scenario->network));
  if (scenario->duration_s) fprintf(printer->out, ", duration %s", FORMAT_QUANTITY(TIME, scenario->duration_s));
  if (scenario->warmup_s) fprintf(printer->out, ", warm-up %s", FORMAT_QUANTITY(TIME, scenario->warmup_s));
  if (scenario->slot_s) fprintf(printer->out, ", slots of %s", FORMAT_QUANTITY(TIME, scenario->slot_s));
  if (scenario->observation_delay_s)
    fprintf(printer->out, ", loads observed %s late", FORMAT_QUANTITY(TIME, scenario->observation_delay_s));
  if (scenario->control_interval_s)
    fprintf(printer->out, ", control every %s", FORMAT_QUANTITY(TIME, scenario->control_interval_s));
  if (isfinite(scenario->stop_s)) fprintf(printer->out, ", stop at %s", FORMAT_QUANTITY(TIME, scenario->stop_s));
  for (int32_t i = 0; i < scenario->policy_count; i++)
    fprintf(printer->out, "%s%s", i ? ", " : "\nPolicies: ", scenario->policies[i].label);
  fputc('\n', printer->out);
  if (scenario->trace_split_s)
    fprintf(printer->out,
            "Every policy is measured on the second half of the trace, from %s; agents train on the first half.\n",
            FORMAT_QUANTITY(TIME, scenario->trace_split_s));
  else if (scenario->training)
    fputs("Agents train with the values of `training`; the rest describes the evaluation.\n", printer->out);
}

static const char *const NODE_NOUNS[TIER_COUNT] = {"device", "edge server", "cloud server"};

static void describe_battery(const Printer *printer, const NodeGroup *group) {
  const Harvest *harvest = &group->harvest;
  fprintf(printer->out, ", battery %s", FORMAT_QUANTITY(ENERGY, group->battery_j));
  if (group->battery_initial < 1) fprintf(printer->out, " (initially %g%%)", 100 * group->battery_initial);
  if (harvest->trace.count)
    fprintf(printer->out, ", harvesting up to %s from a trace", FORMAT_QUANTITY(POWER, harvest->trace.max_value));
  else if (harvest->is_given)
    fprintf(printer->out, ", harvesting %s%s", FORMAT_QUANTITY(POWER, distribution_get_mean(&harvest->power_w)),
            harvest->power_w.kind == DISTRIBUTION_CONSTANT ? "" : " on average");
}

static void describe_groups(const Printer *printer) {
  static const char *const movements[] = {"", ", moving by random waypoint", ", moving on recorded tracks"};
  const Scenario *scenario = printer->scenario;
  int32_t *sizes = NEW(printer->arena, int32_t, scenario->group_count);
  for (int32_t node = 0; node < scenario->node_count; node++) sizes[scenario->nodes[node].group]++;
  for (int32_t i = 0; i < scenario->group_count && is_within_line_limit(printer, i); i++) {
    const NodeGroup *group = &scenario->groups[i];
    fprintf(printer->out, "  %s", format_count(printer, sizes[i], NODE_NOUNS[group->tier]));
    if (group->name) fprintf(printer->out, " (%s)", group->name);
    if (group->tier == TIER_CLOUD && group->vertex != scenario->graph.cloud_vertex)
      fprintf(printer->out, " at %s", format_vertex_name(&scenario->graph, group->vertex).text);
    if (group->speed_hz > 0)
      fprintf(printer->out, ": %s of %s, sharing %s", format_count(printer, group->cores, "core"),
              FORMAT_QUANTITY(SPEED, group->speed_hz), get_choice_name(&SERVER_SECTION, "sharing", group->sharing));
    else
      fputs(": no `speed`, so a sensor that computes nothing", printer->out);
    fputs(movements[group->movement.kind], printer->out);
    if (group->is_preemptive) fputs(", preemptive", printer->out);
    if (group->speed_distribution.kind != DISTRIBUTION_CONSTANT) fputs(", random speeds of that mean", printer->out);
    if (group->min_speed_hz)
      fprintf(printer->out, ", any speed down to %s", FORMAT_QUANTITY(SPEED, group->min_speed_hz));
    if (group->transmit_power_w)
      fprintf(printer->out, ", transmit power %s", FORMAT_QUANTITY(POWER, group->transmit_power_w));
    if (isfinite(group->memory_bits)) fprintf(printer->out, ", memory %s", FORMAT_QUANTITY(SIZE, group->memory_bits));
    if (isfinite(group->storage_bits))
      fprintf(printer->out, ", storage %s", FORMAT_QUANTITY(SIZE, group->storage_bits));
    if (group->autoscaling) fprintf(printer->out, ", autoscaling from %d", group->autoscaling->min_count);
    if (group->battery_j) describe_battery(printer, group);
    fputc('\n', printer->out);
  }
}

static void describe_radio_access(const Printer *printer, const LinkSpec *radio) {
  const Channel *channel = &radio->channel;
  if (radio->transmit_queue == TRANSMIT_QUEUE_FIFO) fputs(", one upload at a time for each device", printer->out);
  if (channel->access == ACCESS_OFDMA) fputs(", OFDMA", printer->out);
  if (!has_channel_number(channel)) return;
  if (channel->frequency_reuse > 1)
    fprintf(printer->out, ", channels 1 to %d", channel->frequency_reuse);
  else
    fprintf(printer->out, ", channel %d", channel->frequency_reuse ? 1 : channel->number);
  fprintf(printer->out, " with %s interference",
          get_choice_name(&RADIO_SECTION, "interference", channel->interference));
  if (channel->interference_tolerance > 0)
    fprintf(printer->out, " (tolerance %g%%)", 100 * channel->interference_tolerance);
  else if (channel->interference_tolerance < 0 && printer->scenario->cell_count > MAX_DEFAULT_EXACT_CELLS)
    fprintf(printer->out, " (tolerance %g%% on a channel of over %d cells)", 100 * DEFAULT_INTERFERENCE_TOLERANCE,
            MAX_DEFAULT_EXACT_CELLS);
}

static void describe_link(const Printer *printer, const char *name, const LinkSpec *link) {
  fprintf(printer->out, "  %s: ", name);
  if (link->channel.bandwidth_hz)
    fprintf(printer->out, "%s, at a rate that depends on distance", FORMAT_QUANTITY(SPEED, link->channel.bandwidth_hz));
  else
    fprintf(printer->out, "%s%s", link->trace[UP].count ? "a trace of up to " : "",
            FORMAT_QUANTITY(RATE, link->rate_bps[UP]));
  if (link->rate_bps[DOWN] != link->rate_bps[UP])
    fprintf(printer->out, ", down %s", FORMAT_QUANTITY(RATE, link->rate_bps[DOWN]));
  fprintf(printer->out, ", latency %s, sharing %s", FORMAT_QUANTITY(TIME, link->latency_s),
          get_choice_name(&UPLINK_SECTION, "sharing", link->sharing));
  describe_radio_access(printer, link);
  if (printer->scenario->network == NETWORK_FLOW && (link->packet_loss || link->technology))
    fputs("; its packet_loss and technology count on ns-3 only", printer->out);
  fputc('\n', printer->out);
}

// Returns "FIRST to LAST", or one name if they are the same link.
static const char *format_link_range(const Printer *printer, LinkId first, LinkId last) {
  const NetworkGraph *graph = &printer->scenario->graph;
  return arena_printf(printer->arena, last.index > first.index ? "%s to %s" : "%s",
                      format_graph_link_name(graph, first).text, format_graph_link_name(graph, last).text);
}

// Prints one line for each range of cells that share a radio.
static void describe_radios(const Printer *printer) {
  const Scenario *scenario = printer->scenario;
  for (int32_t first = 0, line_count = 0; first < scenario->cell_count; first++) {
    const LinkSpec *radio = scenario->cells[first].radio;
    int32_t last = first;
    while (last + 1 < scenario->cell_count && scenario->cells[last + 1].radio == radio) last++;
    if (radio && is_within_line_limit(printer, line_count++))
      describe_link(printer,
                    format_link_range(printer, (LinkId){.kind = LINK_RADIO, .cell = first},
                                      (LinkId){.kind = LINK_RADIO, .cell = last}),
                    radio);
    first = last;
  }
}

static const char *format_range(const Printer *printer, double low, double high, Dimension dimension) {
  return arena_printf(printer->arena, high > low ? "%s to %s" : "%s", quantity_format(low, dimension).text,
                      quantity_format(high, dimension).text);
}

static void describe_topology_file(const Printer *printer, const LinkGroup *group) {
  const NetworkGraph *graph = &printer->scenario->graph;
  const VertexGroup *vertices = graph->vertex_groups;
  while (!vertices->file_vertices) vertices++;
  fprintf(printer->out, "  topology file: %d %s, %s", vertices->vertex_count,
          vertices->vertex_count == 1 ? "vertex" : "vertices", format_count(printer, group->link_count, "edge"));
  double min_bps = INFINITY, max_bps = 0, min_latency_s = INFINITY, max_latency_s = 0;
  for (int32_t i = 0; i < group->link_count; i++) {
    const LinkSpec *link = graph->links[group->first_link + i].spec;
    min_bps = fmin(min_bps, fmin(link->rate_bps[UP], link->rate_bps[DOWN]));
    max_bps = fmax(max_bps, fmax(link->rate_bps[UP], link->rate_bps[DOWN]));
    min_latency_s = fmin(min_latency_s, link->latency_s);
    max_latency_s = fmax(max_latency_s, link->latency_s);
  }
  if (group->link_count)
    fprintf(printer->out, " of %s, latency %s", format_range(printer, min_bps, max_bps, DIMENSION_RATE),
            format_range(printer, min_latency_s, max_latency_s, DIMENSION_TIME));
  fputc('\n', printer->out);
}

static void describe_link_group(const Printer *printer, int32_t index) {
  const NetworkGraph *graph = &printer->scenario->graph;
  const LinkGroup *group = &graph->link_groups[index];
  LinkId first = {.kind = LINK_WIRED, .index = group->first_link},
         last = {.kind = LINK_WIRED, .index = group->first_link + group->link_count - 1};
  double count = group->link_count;
  const char *range = count ? format_link_range(printer, first, last) : nullptr;
  for (const Mesh *mesh = graph->meshes; mesh < graph->meshes + graph->mesh_count; mesh++) {
    if (mesh->group != index) continue;
    count = mesh->vertex_count * (mesh->vertex_count - 1.0) / 2;
    range = arena_printf(printer->arena, "a mesh of %s to %s", format_vertex_name(graph, mesh->first_vertex).text,
                         format_vertex_name(graph, mesh->first_vertex + mesh->vertex_count - 1).text);
  }
  if (group->origin == ORIGIN_TOPOLOGY_FILE)
    describe_topology_file(printer, group);
  else if (count && group->origin == ORIGIN_MEC_LINKS)
    describe_link(printer, format_count(printer, count, "MEC link"), group->spec);
  else if (count > 1 && group->origin == ORIGIN_LINKS)
    describe_link(printer, arena_printf(printer->arena, "%s, %s", format_count(printer, count, "link"), range),
                  group->spec);
  else if (count)
    describe_link(printer, range, group->spec);
}

static void describe_topology(const Printer *printer) {
  const Scenario *scenario = printer->scenario;
  int32_t switch_count = scenario->graph.cloud_vertex - scenario->cell_count;
  fprintf(printer->out, "\nTopology: %s, ", format_count(printer, scenario->cell_count, "cell"));
  if (switch_count) fprintf(printer->out, "%d %s, ", switch_count, switch_count == 1 ? "switch" : "switches");
  fprintf(printer->out, "%s, %s, %s\n",
          format_count(printer, scenario->node_count - scenario->server_count, NODE_NOUNS[TIER_LOCAL]),
          format_count(printer, scenario->edge_count, NODE_NOUNS[TIER_EDGE]),
          format_count(printer, scenario->server_count - scenario->edge_count, NODE_NOUNS[TIER_CLOUD]));
  describe_groups(printer);
  describe_radios(printer);
  for (int32_t i = 0; i < scenario->graph.link_group_count && is_within_line_limit(printer, i); i++)
    describe_link_group(printer, i);
  int32_t fault_count = 0; // the outage of a cell is several faults of one stream
  for (int32_t i = 0; i < scenario->fault_count; i++) fault_count += scenario->faults[i].stream == i;
  if (fault_count) fprintf(printer->out, "  %s\n", format_count(printer, fault_count, "fault"));
}

static double get_max_speed_hz(const Scenario *scenario) {
  double max_speed_hz = 0;
  for (int32_t i = 0; i < scenario->group_count; i++) max_speed_hz = fmax(max_speed_hz, scenario->groups[i].speed_hz);
  return max_speed_hz;
}

typedef struct {
  double cycles, compute_s, critical_s, input_bits, result_bits, data_bits;
  int32_t depth;
} GraphTotals;

// A task's run time is that at `speed_hz`, or the minimum of its `times`.
static GraphTotals compute_graph_totals(const Printer *printer, const Graph *graph, double speed_hz) {
  GraphTotals totals = {0};
  double *start_s = NEW(printer->arena, double, graph->task_count);
  for (int32_t i = 0; i < graph->task_count; i++) {
    int32_t index = graph->order[i];
    const TaskSpec *task = &graph->tasks[index];
    TaskMeans means = get_task_means(printer->scenario, task, nullptr);
    double run_s = task->time_count ? INFINITY : means.cycles / speed_hz;
    for (int32_t j = 0; j < task->time_count; j++) run_s = fmin(run_s, task->times[j].run_s);
    totals.cycles += task->time_count ? NAN : means.cycles;
    totals.compute_s += run_s;
    totals.critical_s = fmax(totals.critical_s, start_s[index] + run_s);
    totals.input_bits += means.size_bits;
    totals.result_bits += means.result_bits;
    if (graph->depth[index] > totals.depth) totals.depth = graph->depth[index];
    for (int32_t j = graph->first_out[index]; j < graph->first_out[index + 1]; j++) {
      const EdgeSpec *edge = &graph->edges[j];
      start_s[edge->to] = fmax(start_s[edge->to], start_s[index] + run_s);
      totals.data_bits += distribution_get_mean(&edge->data_bits);
    }
  }
  arena_free(start_s);
  return totals;
}

static void compare_data_with_compute(const Printer *printer, GraphTotals totals) {
  const CellSpec *cell = printer->scenario->cells;
  const LinkSpec *link = find_backhaul_link(&printer->scenario->graph);
  if (!link) link = cell->radio ? cell->radio : cell->uplink;
  fprintf(printer->out, "      data %s on edges", FORMAT_QUANTITY(SIZE, totals.data_bits));
  if (link && isfinite(link->rate_bps[UP]) && totals.data_bits && totals.compute_s) {
    double transfer_s = totals.data_bits / link->rate_bps[UP];
    fprintf(printer->out, ": %s at %s, which is %s of the compute time", FORMAT_QUANTITY(TIME, transfer_s),
            FORMAT_QUANTITY(RATE, link->rate_bps[UP]), FORMAT_QUANTITY(NONE, transfer_s / totals.compute_s));
  }
  fputc('\n', printer->out);
}

// NaN stands for a task that has `times`.
static const char *format_work(const Printer *printer, double cycles) {
  return isnan(cycles) ? "given by run times" : arena_copy_string(printer->arena, FORMAT_QUANTITY(WORK, cycles));
}

static void describe_task(const Printer *printer, const TaskSpec *task, TaskMeans means) {
  fprintf(printer->out, "    1 task: work %s", format_work(printer, task->time_count ? NAN : means.cycles));
  if (means.output_tokens > 0)
    fprintf(printer->out, " for %.0f prompt and %.0f output tokens", means.prompt_tokens, means.output_tokens);
  fprintf(printer->out, ", input %s, result %s\n", FORMAT_QUANTITY(SIZE, means.size_bits),
          FORMAT_QUANTITY(SIZE, means.result_bits));
}

static void describe_graph(const Printer *printer, const Workload *workload, const Graph *graph) {
  if (graph->task_count == 1) {
    describe_task(printer, graph->tasks,
                  workload->graph_count == 1 ? compute_workload_means(printer->arena, printer->scenario, workload)
                                             : get_task_means(printer->scenario, graph->tasks, nullptr));
    return;
  }
  GraphTotals totals = compute_graph_totals(printer, graph, get_max_speed_hz(printer->scenario));
  bool is_separate_file = strcmp(graph->file, printer->scenario->location.file) != 0;
  fprintf(printer->out, "    %s%s%s, %s, depth %d\n", is_separate_file ? graph->file : "", is_separate_file ? ": " : "",
          format_count(printer, graph->task_count, "task"), format_count(printer, graph->edge_count, "edge"),
          totals.depth);
  fprintf(printer->out, "      work %s, input %s, result %s\n", format_work(printer, totals.cycles),
          FORMAT_QUANTITY(SIZE, totals.input_bits), FORMAT_QUANTITY(SIZE, totals.result_bits));
  fprintf(printer->out, "      on the fastest node: compute time %s, critical path %s\n",
          FORMAT_QUANTITY(TIME, totals.compute_s), FORMAT_QUANTITY(TIME, totals.critical_s));
  compare_data_with_compute(printer, totals);
}

static void describe_arrivals(const Printer *printer, const Arrivals *arrivals) {
  FILE *out = printer->out;
  switch (arrivals->kind) {
  case ARRIVALS_POISSON:
    fprintf(out, ", Poisson at %s%s", arrivals->rate_profile.count ? "a traced rate of up to " : "",
            FORMAT_QUANTITY(PER_SECOND, arrivals->rate_per_s));
    break;
  case ARRIVALS_PERIODIC:
    fprintf(out, ", every %s", FORMAT_QUANTITY(TIME, arrivals->period_s));
    if (arrivals->probability < 1) fprintf(out, " with probability %s", FORMAT_QUANTITY(NONE, arrivals->probability));
    break;
  case ARRIVALS_RENEWAL:
    fprintf(out, ", at intervals of %s", FORMAT_QUANTITY(TIME, distribution_get_mean(&arrivals->interval_s)));
    break;
  case ARRIVALS_CLOSED_LOOP:
    fprintf(out, ", think time %s", FORMAT_QUANTITY(TIME, distribution_get_mean(&arrivals->think_time_s)));
    break;
  case ARRIVALS_TRACE: fputs(", as traced", out); break;
  default: break;
  }
  if (arrivals->has_on_off)
    fprintf(out, ", on for %s and off for %s", FORMAT_QUANTITY(TIME, distribution_get_mean(&arrivals->on_time_s)),
            FORMAT_QUANTITY(TIME, distribution_get_mean(&arrivals->off_time_s)));
  if (arrivals->start_s > 0) fprintf(out, ", starting at %s", FORMAT_QUANTITY(TIME, arrivals->start_s));
  if (isfinite(arrivals->end_s)) fprintf(out, ", ending at %s", FORMAT_QUANTITY(TIME, arrivals->end_s));
  if (arrivals->has_presence) fputs(", while tracked", out);
}

static void describe_traced_graphs(const Printer *printer, const Workload *workload) {
  double task_count = 0, edge_count = 0;
  for (int32_t i = 0; i < workload->graph_count; i++) {
    task_count += workload->graphs[i].task_count;
    edge_count += workload->graphs[i].edge_count;
  }
  fprintf(printer->out, "    %s from the trace: %s, %s\n", format_count(printer, workload->graph_count, "DAG"),
          format_count(printer, task_count, "task"), format_count(printer, edge_count, "edge"));
}

static void describe_inputs(const Printer *printer) {
  const Scenario *scenario = printer->scenario;
  if (scenario->input_notes.count) fputs("\nInput files\n", printer->out);
  for (int32_t i = 0; i < scenario->input_notes.count && is_within_line_limit(printer, i); i++)
    fprintf(printer->out, "  %s\n", scenario->input_notes.items[i]);
  for (int32_t i = 0; i < scenario->warnings.count && is_within_line_limit(printer, i); i++)
    fprintf(printer->out, "  Warning: %s\n", scenario->warnings.items[i]);
}

static void describe_workload(const Printer *printer, const Workload *workload) {
  const Arrivals *arrivals = &workload->arrivals;
  double deadline_s = distribution_get_mean(&workload->deadline_s);
  const char *jobs = arrivals->kind == ARRIVALS_CLOSED_LOOP
                         ? "a closed loop"
                         : arena_printf(printer->arena, "%s%s in an episode",
                                        arrivals->trace.file && arrivals->has_presence ? "up to " : "",
                                        format_count(printer, estimate_job_count(printer->scenario, workload), "job"));
  fprintf(printer->out, "  %s: %s, from %s", workload->name, jobs,
          workload->sources[0] == CONTROLLER ? "the controller"
                                             : format_count(printer, workload->source_count, "device"));
  describe_arrivals(printer, arrivals);
  if (isfinite(deadline_s)) fprintf(printer->out, ", deadline %s", FORMAT_QUANTITY(TIME, deadline_s));
  fputc('\n', printer->out);
  if (arrivals->trace.file && arrivals->trace.file->graphs) {
    describe_traced_graphs(printer, workload);
    return;
  }
  for (int32_t i = 0; i < workload->graph_count; i++) describe_graph(printer, workload, &workload->graphs[i]);
  const RandomGraph *random = &workload->random_graph;
  if (!workload->graph_count)
    fprintf(printer->out, "    a random DAG of %s tasks: work %s each, edge probability %s, data %s on each edge\n",
            FORMAT_QUANTITY(NONE, distribution_get_mean(&random->task_count)),
            FORMAT_QUANTITY(WORK, distribution_get_mean(&random->work_cycles)),
            FORMAT_QUANTITY(NONE, random->edge_probability),
            FORMAT_QUANTITY(SIZE, distribution_get_mean(&random->data_bits)));
}

static void describe_sections(void *context) {
  const Printer *printer = context;
  describe_run(printer);
  describe_inputs(printer);
  describe_topology(printer);
  if (printer->scenario->services) describe_services(printer->out, printer->scenario->services, MAX_LIST_LINES);
  fputs("\nWorkloads (random values at their means)\n", printer->out);
  for (int32_t i = 0; i < printer->scenario->workload_count && is_within_line_limit(printer, i); i++)
    describe_workload(printer, &printer->scenario->workloads[i]);
  describe_stability(printer);
}

void describe_scenario(FILE *out, const Scenario *scenario) {
  Printer printer = {out, arena_create(nullptr), scenario};
  Error error;
  bool described = error_guard(&error, describe_sections, &printer);
  arena_destroy(printer.arena);
  if (!described) error_raise(&error);
}

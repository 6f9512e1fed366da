#include "sim/report/describe_stability.h"

#include "sim/report/describe_load.h"
#include "sim/scenario/arrival_span.h"

#include <math.h>

// Queue lengths grow sharply above this utilization.
constexpr double HIGH_UTILIZATION = 0.8;

static const char *format_load(const Printer *printer, double busy_s) {
  double span_s = get_arrival_span_s(printer->scenario);
  if (!span_s) return arena_copy_string(printer->arena, FORMAT_QUANTITY(TIME, busy_s));
  if (isinf(busy_s)) return "no capacity";
  double percent = 100 * busy_s / span_s;
  return arena_printf(printer->arena, "%s%%",
                      FORMAT_QUANTITY(NONE, percent < 0.1 ? percent : round(10 * percent) / 10));
}

static bool has_varying_radio(const Scenario *scenario) {
  for (int32_t cell = 0; cell < scenario->cell_count; cell++)
    if (scenario->cells[cell].radio && scenario->cells[cell].radio->channel.bandwidth_hz) return true;
  return false;
}

static const PeakLoad *find_busiest_resource(const OfferedLoad *load) {
  const PeakLoad *busiest = load->peaks;
  for (const PeakLoad *peak = load->peaks; peak < load->peaks + RESOURCE_COUNT; peak++)
    if (peak->busy_s > busiest->busy_s) busiest = peak;
  return busiest;
}

// Returns whether the backlog stays bounded, which depends on `open_load` alone.
static bool describe_placement(const Printer *printer, Tier tier, const OfferedLoad *load,
                               const OfferedLoad *open_load) {
  static const char *const tier_phrases[] = {"on its device", "on the edge", "in the cloud"};
  fprintf(printer->out, "  Each task %s\n", tier_phrases[tier]);
  bool radios_vary = *load->peaks[RESOURCE_RADIO].name && has_varying_radio(printer->scenario);
  const PeakLoad *busiest = find_busiest_resource(load), *busiest_open = find_busiest_resource(open_load);
  for (int resource = 0; resource < RESOURCE_COUNT; resource++) {
    const PeakLoad *peak = &load->peaks[resource];
    if (*peak->name && (peak->busy_s || resource != RESOURCE_RADIO || !radios_vary))
      fprintf(printer->out, "    %-24s %s\n", peak->name,
              peak->busy_s ? format_load(printer, peak->busy_s) : "no limit");
  }
  const Scenario *scenario = printer->scenario;
  bool assumes_even_spread = tier == TIER_EDGE && scenario->has_positions && scenario->edge_count > 1 &&
                             scenario->nodes[scenario->node_count - 1].cell == NO_CELL;
  if (assumes_even_spread)
    fputs("    This assumes that devices with positions spread evenly; a server near many has a higher load.\n",
          printer->out);
  if (radios_vary)
    fputs("    Radios whose rate depends on distance may have a higher load; run the scenario to measure it.\n",
          printer->out);
  if (load->has_unknown_wired_traffic)
    fputs("    Data for pinned tasks and between tasks may saturate wired links; run the scenario to measure it.\n",
          printer->out);
  if (load->has_unreachable_jobs)
    fputs("    Some jobs cannot reach this tier, and are counted where they can run.\n", printer->out);
  double span_s = get_arrival_span_s(printer->scenario), utilization = span_s ? busiest->busy_s / span_s : 0;
  bool is_stable = !span_s || busiest_open->busy_s < span_s;
  if (!is_stable)
    fprintf(printer->out,
            "    Saturated: the backlog at %s grows for as long as jobs arrive, unless they are dropped.\n",
            busiest_open->name);
  else if (utilization >= 1)
    fprintf(printer->out,
            "    Limited by %s: the closed loops wait there, and have fewer jobs than this load assumes.\n",
            busiest->name);
  else if (utilization >= HIGH_UTILIZATION)
    fprintf(printer->out, "    Near saturation: expect long queues at %s.\n", busiest->name);
  else if (span_s)
    fputs(assumes_even_spread                              ? "    Stable at this load.\n"
          : radios_vary || load->has_unknown_wired_traffic ? "    The listed resources are stable.\n"
                                                           : "    Stable.\n",
          printer->out);
  return is_stable;
}

static bool is_tier_usable(const Scenario *scenario, Tier tier) {
  if (tier != TIER_LOCAL)
    return tier == TIER_EDGE ? scenario->edge_count > 0 : scenario->server_count > scenario->edge_count;
  for (const Workload *workload = scenario->workloads; workload < scenario->workloads + scenario->workload_count;
       workload++)
    for (int32_t i = 0; i < workload->source_count; i++)
      if (node_has_processor(scenario, workload->sources[i])) return true;
  return false;
}

static bool has_closed_loop(const Scenario *scenario) {
  for (int32_t i = 0; i < scenario->workload_count; i++)
    if (scenario->workloads[i].arrivals.kind == ARRIVALS_CLOSED_LOOP) return true;
  return false;
}

void describe_stability(const Printer *printer) {
  const Scenario *scenario = printer->scenario;
  double span_s = get_arrival_span_s(scenario), min_cycles = INFINITY, capacity_hz = 0;
  fprintf(printer->out, "\n%s the busiest node or link of each kind, with pinned tasks where they must be\n",
          span_s ? "Load offered to" : "Busy time of");
  bool is_any_tier_stable = false;
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    if (!is_tier_usable(scenario, tier)) continue;
    OfferedLoad load = estimate_offered_load(printer->arena, scenario, tier);
    OfferedLoad open_load = has_closed_loop(scenario) ? estimate_open_load(printer->arena, scenario, tier) : load;
    is_any_tier_stable |= describe_placement(printer, tier, &load, &open_load);
    min_cycles = fmin(min_cycles, open_load.cycles);
  }
  if (is_any_tier_stable) return;
  for (int32_t node = 0; node < (is_tier_usable(scenario, TIER_LOCAL) ? scenario->node_count : scenario->server_count);
       node++)
    capacity_hz += get_node_capacity_hz(scenario, node);
  if (min_cycles >= capacity_hz * span_s)
    fprintf(printer->out, "No policy is stable: the jobs need %s of all nodes together.\n",
            format_load(printer, min_cycles / capacity_hz));
  else
    fputs("No single tier is stable. Only a policy that distributes the work further can be.\n", printer->out);
}

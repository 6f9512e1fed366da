#include "sim/study/indicators.h"

#include "sim/model/engine/usage.h"

#include <math.h>

Indicators indicators_create(const Scenario *scenario) {
  Indicators indicators = {.window_start_s = scenario->warmup_s,
                           .window_end_s =
                               scenario->duration_s > 0 ? get_instant_end_s(scenario->duration_s) : INFINITY,
                           .reads_parts = scenario->services};
  for (const CellSpec *cell = scenario->cells; cell < scenario->cells + scenario->cell_count; cell++)
    indicators.reads_parts |= cell->radio && cell->radio->channel.bandwidth_hz > 0;
  return indicators;
}

void indicators_add_parts(Indicators *indicators, const Job *job) {
  if (job->arrival_s < indicators->window_start_s) return;
  for (const Task *task = job->tasks; task < job->tasks + job->task_count; task++)
    for (const Part *part = task->parts; part; part = part->next) {
      if (part->service_use && part->service_use->batch_size) {
        indicators->batched_count++;
        indicators->batch_size_sum += part->service_use->batch_size;
      }
      if (part->sinr_duration_s > 0 && part->sinr_integral_s > 0) {
        indicators->upload_count++;
        indicators->sinr_sum_db += 10 * log10f(part->sinr_integral_s / part->sinr_duration_s);
      }
    }
}

static double divide_or_nan(double numerator, double denominator) {
  return denominator > 0 ? numerator / denominator : NAN;
}

// Returns the busy fraction of the cores of the servers in [first_node, end_node), or NaN if there is none.
static double compute_utilization(const Sim *sim, int32_t first_node, int32_t end_node, double measured_s) {
  double busy_s = 0, core_count = 0;
  for (int32_t node = first_node; node < end_node; node++) {
    busy_s += sim_get_node_usage(sim, node).busy_s;
    core_count += get_node_group(sim_get_scenario(sim), node)->cores;
  }
  return divide_or_nan(busy_s, core_count * measured_s);
}

// Returns the time average of the number of autoscaled servers that are on, or NaN without autoscaling.
static double compute_mean_servers_on(const Sim *sim, double measured_s) {
  const Scenario *scenario = sim_get_scenario(sim);
  double on_s = 0;
  bool has_autoscaling = false;
  for (int32_t node = 0; node < scenario->server_count; node++) {
    if (!get_node_group(scenario, node)->autoscaling) continue;
    has_autoscaling = true;
    on_s += sim_get_node_usage(sim, node).on_s;
  }
  return has_autoscaling ? divide_or_nan(on_s, measured_s) : NAN;
}

void indicators_write(const Indicators *indicators, const Sim *sim, Spool *spool) {
  static const RowShape shape = {"run_indicators", nullptr,
                                 "throughput_per_s, edge_utilization, cloud_utilization, mean_servers_on,"
                                 " mean_batch_size, mean_upload_sinr_db"};
  const Scenario *scenario = sim_get_scenario(sim);
  double measured_s = sim_get_measured_s(sim);
  spool_add_row(spool, &shape, NO_STRINGS,
                NUMBERS(divide_or_nan(indicators->completed_count, measured_s),
                        compute_utilization(sim, 0, scenario->edge_count, measured_s),
                        compute_utilization(sim, scenario->edge_count, scenario->server_count, measured_s),
                        compute_mean_servers_on(sim, measured_s),
                        divide_or_nan(indicators->batch_size_sum, indicators->batched_count),
                        divide_or_nan(indicators->sinr_sum_db, indicators->upload_count)));
}

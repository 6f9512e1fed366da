#include "sim/model/compute/node_load.h"

#include "sim/core/min_max.h"
#include "sim/core/share_rule.h"

#include <math.h>

// The reserved executions are assumed to be overtaken in the same proportion as the queued ones.
static double forecast_overtaking_wait_s(const Node *node, const NodeLoad *load, QueuedWork ahead) {
  if (!ahead.count) return load->running_count < node->group->cores ? 0 : max_double(0, load->first_finish_s);
  int32_t waiting_count = load->execution_count - load->running_count;
  double reserved_s = node->waiting_s * (waiting_count - load->queued_count) / waiting_count;
  double running_s = max_double(0, load->load_s - node->waiting_s);
  return (running_s + ahead.run_s + reserved_s * ahead.count / load->queued_count) / node->group->cores;
}

static double forecast_queue_wait_s(const Node *node, const NodeLoad *load, const Execution *probe, bool is_current) {
  int32_t cores = node->group->cores;
  if (load->execution_count < cores) return 0;
  if (is_current && node->scheduler->find_preempted && node->scheduler->find_preempted(node->scheduler_state, probe))
    return 0;
  QueuedWork ahead = {};
  if (is_current && node->scheduler->sum_work_ahead &&
      node->scheduler->sum_work_ahead(node->scheduler_state, probe, &ahead) && ahead.count < load->queued_count)
    return forecast_overtaking_wait_s(node, load, ahead);
  return load->execution_count > load->running_count ? load->load_s / cores : max_double(0, load->first_finish_s);
}

// `count` executions without an allocation would run, the probe included if it has none.
static ExecutionForecast forecast_sharing(const Node *node, const NodeLoad *load, const Execution *probe,
                                          int32_t count) {
  double cores = node->group->cores, allocated_cores = probe->allocated_cores;
  if (allocated_cores > 0)
    return (ExecutionForecast){0,
                               1 / (allocated_cores * get_share_scale(cores, load->assigned_cores + allocated_cores))};
  double free_cores = get_unallocated_capacity(cores, load->assigned_cores);
  // The allocations leave nothing, so it progresses only after they have ended.
  if (free_cores == 0) return (ExecutionForecast){load->load_s / cores, 1};
  return (ExecutionForecast){0, max_double(1, count / free_cores)};
}

ExecutionForecast compute_forecast_execution(const Compute *compute, const Node *node, const NodeLoad *load,
                                             const Execution *probe) {
  const CpuScheduler *scheduler = node->scheduler;
  if (!scheduler->shares_cores)
    return (ExecutionForecast){
        scheduler->has_queue ? forecast_queue_wait_s(node, load, probe, !compute->has_delayed_observer) : 0, 1};
  int32_t count = load->execution_count - load->queued_count - load->allocated_count + 1;
  if (!scheduler->find_source_backlog) return forecast_sharing(node, load, probe, count);
  double backlog_s = 0;
  const Execution *first = scheduler->find_source_backlog(node->scheduler_state, probe->source, &backlog_s);
  if (first) backlog_s += compute_get_remaining_s(compute, node, first);
  ExecutionForecast forecast = forecast_sharing(node, load, probe, first ? count - 1 : count);
  forecast.wait_s = max_double(forecast.wait_s, backlog_s * forecast.slowdown);
  return forecast;
}

AdmissionForecast compute_forecast_admission(const NodeGroup *group, const NodeLoad *load) {
  int64_t excess_count = (int64_t)load->execution_count - group->cores - group->queue_limit + 1;
  if (excess_count <= 0) return (AdmissionForecast){};
  bool has_reserved = load->execution_count > load->queued_count + load->running_count;
  if (excess_count == 1 && !has_reserved && !load->allocated_count) {
    double first_finish_s = load->first_finish_s * max_double(1, (double)load->running_count / group->cores);
    return (AdmissionForecast){first_finish_s, first_finish_s};
  }
  return (AdmissionForecast){INFINITY, load->load_s / group->cores * (double)excess_count / load->execution_count};
}

#include "sim/store/job_log.h"

#include "sim/core/map.h"
#include "sim/core/random.h"
#include "sim/store/log_rows.h"
#include "sim/store/log_summaries.h"

#include <math.h>
#include <string.h>

// SQLite leaves an eighth of each page free when rows are appended. Inserting one in this many afterwards fills it.
// That takes more time, so it is done only for splits, which have the largest rows.
constexpr int DEFERRAL_PERIOD = 9;
constexpr int64_t MAX_LINK_PAIRS = (1 << (RESULT_SLOWDOWN_BIT - LINK_PAIR_BIT)) - 1;

#define COLUMN_NAME(column, default_value) #column,
#define COLUMN_DEFAULT(column, default_value) default_value,
#define ALL_TASK_COLUMNS(X) TASK_LOG_COLUMNS(X) PART_COLUMNS(X, )
#define ALL_SPLIT_COLUMNS(X) SPLIT_LOG_COLUMNS(X) PART_COLUMNS(X, _1) PART_COLUMNS(X, _2)

static const TaskRow empty_task_row = {{ALL_TASK_COLUMNS(COLUMN_DEFAULT)}};
static const SplitRow empty_split_row = {{ALL_SPLIT_COLUMNS(COLUMN_DEFAULT)}};
static const DetailRow empty_detail_row = {{PART_DETAILS_COLUMNS(COLUMN_DEFAULT)}};

static const SparseSchema task_schema = {"task_log", "task", (const char *const[]){ALL_TASK_COLUMNS(COLUMN_NAME)},
                                         empty_task_row.numbers, COUNT_OF(empty_task_row.numbers)};
static const SparseSchema split_schema = {"split_log", nullptr, (const char *const[]){ALL_SPLIT_COLUMNS(COLUMN_NAME)},
                                          empty_split_row.numbers, COUNT_OF(empty_split_row.numbers)};
static const SparseSchema detail_schema = {"part_details", "service",
                                           (const char *const[]){PART_DETAILS_COLUMNS(COLUMN_NAME)},
                                           empty_detail_row.numbers, COUNT_OF(empty_detail_row.numbers)};

struct JobLog {
  Arena *arena;
  Spool *spool;
  const Scenario *scenario;
  SparseTable tasks, splits, details;
  Map link_pairs; // to their positions in `log_links`
  int64_t split_count;
  LogSummaries *summaries;
};

JobLog *job_log_create(Arena *arena, Spool *spool, const Scenario *scenario) {
  JobLog *log = NEW(arena, JobLog, 1);
  *log = (JobLog){.arena = arena,
                  .spool = spool,
                  .scenario = scenario,
                  .tasks = sparse_table_create(arena, spool, &task_schema),
                  .splits = sparse_table_create(arena, spool, &split_schema),
                  .details = sparse_table_create(arena, spool, &detail_schema),
                  .summaries = log_summaries_create(arena, spool, scenario)};
  return log;
}

void job_log_finish(JobLog *log) {
  log_summaries_finish(log->summaries);
}

const char *job_log_get_implicit_task_name(const Workload *workload) {
  return workload->graph_count == 1 && workload->graphs->task_count == 1 ? workload->graphs->tasks->name : nullptr;
}

// Encodings

// A tick is the spacing of doubles at `base_s`, so later times are whole ticks, which SQLite stores in fewer bytes.
typedef struct {
  double base_s, ticks_per_s;
  int64_t exponent; // of `ticks_per_s`; 0 if times are stored as they are
} TimeScale;

static TimeScale create_time_scale(double origin_s, double end_s) {
  int64_t bits = 0;
  memcpy(&bits, &origin_s, sizeof bits);
  int64_t exponent = 1075 - (bits >> 52);
  if (exponent < 1 || exponent > 62 || (end_s - origin_s) * (double)(1LL << exponent) >= 0x1p53)
    return (TimeScale){.ticks_per_s = 1};
  return (TimeScale){origin_s, (double)(1LL << exponent), exponent};
}

static double convert_to_ticks(const TimeScale *scale, double time_s) {
  return (time_s - scale->base_s) * scale->ticks_per_s;
}

// Returns whole thousandths, negated, where they are exact.
static double encode_share(double share) {
  double thousandths = (int)(share * 1000 + 0.5);
  return thousandths / 1000 == share ? -thousandths : share;
}

static uint64_t get_link_key(const TransferSummary *transfer) {
  if (!transfer->has_link) return 0;
  LinkId id = transfer->link;
  return (uint64_t)id.other_vertex << 36 | (uint64_t)id.index << 4 | id.kind << 2 | transfer->direction << 1 | 1;
}

[[gnu::cold]] static void write_link_pair(JobLog *log, const PartHistory *history, int64_t position) {
  static const RowShape shape = {"log_links", "input_link, result_link", "position, input_is_down, result_is_down"};
  const NetworkGraph *graph = &log->scenario->graph;
  const TransferSummary *input = &history->input, *result = &history->result;
  GraphName input_name = input->has_link ? format_graph_link_name(graph, input->link) : (GraphName){};
  GraphName result_name = result->has_link ? format_graph_link_name(graph, result->link) : (GraphName){};
  spool_add_row(log->spool, &shape,
                STRINGS(input->has_link ? input_name.text : nullptr, result->has_link ? result_name.text : nullptr),
                NUMBERS(position, input->direction == DOWN, result->direction == DOWN));
}

// Returns 0 if there are too many.
static int64_t find_or_add_link_pair(JobLog *log, const PartHistory *history) {
  uint64_t key = hash_mix(hash_mix(0, get_link_key(&history->input)), get_link_key(&history->result));
  int64_t position = (intptr_t)map_get(&log->link_pairs, key);
  if (position || (int64_t)log->link_pairs.count == MAX_LINK_PAIRS) return position;
  position = (int64_t)log->link_pairs.count + 1;
  map_put(log->arena, &log->link_pairs, key, (void *)(intptr_t)position); // NOLINT(performance-no-int-to-ptr)
  write_link_pair(log, history, position);
  return position;
}

static int64_t encode_slowdown(const TransferSummary *transfer) {
  if (transfer->slowdown_s == 0) return 0;
  double duration_s = transfer->ended_s - transfer->requested_s - transfer->stalled_s;
  return transfer->slowdown_s < duration_s ? (int64_t)(transfer->slowdown_s / duration_s * SLOWDOWN_UNITS + 0.5)
                                           : (int64_t)SLOWDOWN_UNITS;
}

// Parts

// The time by which a computed part took longer than it would have with the node to itself.
static double compute_slowdown_s(const Scenario *scenario, const Part *part) {
  double unshared_s = part->run_s;
  const ServiceRequest *request = part->task->request;
  if (request && request->group->batching != BATCHING_NONE)
    unshared_s += request_get_fixed_cycles(request) / get_node_group(scenario, part->node)->speed_hz;
  if (scenario->slot_s > 0) unshared_s = round_up_to_slot(part->start_s + unshared_s, scenario->slot_s) - part->start_s;
  double slowdown_s = part->finish_s - part->start_s - unshared_s;
  return slowdown_s > get_deadline_grace_s(unshared_s, part->finish_s) ? slowdown_s : 0;
}

static void fill_part(JobLog *log, const TimeScale *scale, const Part *part, PartColumns *columns) {
  const Scenario *scenario = log->scenario;
  const int32_t first_nodes[] = {scenario->server_count, 0, scenario->edge_count};
  Tier tier = get_node_tier(scenario, part->node);
  columns->node_code += (part->node - first_nodes[tier]) << NODE_BIT | tier;
  columns->queued_ticks = convert_to_ticks(scale, part->queued_s);
  columns->start_ticks = part->start_s == part->queued_s ? 0 : convert_to_ticks(scale, part->start_s);
  columns->finish_ticks = convert_to_ticks(scale, part->finish_s);
  columns->transfer_energy_j = part->transfer_energy_j;
  columns->compute_energy_j = part->compute_energy_j;
  columns->backlog_s = part->backlog_s;
  if (!isnan(part->finish_s)) {
    columns->slowdown_s = compute_slowdown_s(scenario, part);
    log_summaries_add_part(log->summaries, part, columns->slowdown_s);
  }
  const PartHistory *history = part->history;
  if (history && (history->input.has_link || history->result.has_link))
    columns->transfer_code = encode_slowdown(&history->input) | find_or_add_link_pair(log, history) << LINK_PAIR_BIT |
                             encode_slowdown(&history->result) << RESULT_SLOWDOWN_BIT;
}

static double get_upload_sinr_db(const Part *part) {
  return part->sinr_duration_s > 0 ? 10 * log10((double)part->sinr_integral_s / part->sinr_duration_s) : NAN;
}

static int32_t get_attempt(const Part *part) {
  return part->history && part->history->failed_attempt ? part->history->failed_attempt : part->task->retries + 1;
}

// Whether its last input ended after it was assigned. Only under a planner can that have been sent before.
static bool waited_for_input(const Part *part) {
  return part->history && part->history->input.ended_s > part->assigned_s;
}

static double get_sent_s(const Part *part) {
  return waited_for_input(part) ? part->history->input.requested_s : part->assigned_s;
}

static double replace_zero_with_nan(double value) {
  return value > 0 ? value : NAN;
}

static bool has_reduced_speed(const Scenario *scenario, const Part *part) {
  return part->allocation.speed_hz < get_node_group(scenario, part->node)->speed_hz;
}

static void fill_part_details(const Scenario *scenario, const Part *part, DetailColumns *columns) {
  const Allocation *allocation = &part->allocation;
  const PartHistory *history = part->history;
  if (get_attempt(part) > 1) columns->attempt = get_attempt(part);
  if (history && history->failed_attempt) {
    double retry_s = history->failed_s + part->task->job->workload->retry_delay_s;
    columns->failed_s = history->failed_s;
    columns->retry_s = scenario->slot_s > 0 ? round_up_to_slot(retry_s, scenario->slot_s) : retry_s;
  }
  if (waited_for_input(part)) columns->input_stall_s = replace_zero_with_nan(history->input.stalled_s);
  if (history) columns->result_stall_s = replace_zero_with_nan(history->result.stalled_s);
  if (has_reduced_speed(scenario, part)) columns->reduced_speed_hz = allocation->speed_hz;
  columns->cpu_share = replace_zero_with_nan(allocation->cpu_share);
  columns->bandwidth_share = replace_zero_with_nan(allocation->bandwidth_share);
  columns->transmit_power_w = replace_zero_with_nan(allocation->transmit_power_w);
  if (columns->slot > 0) columns->upload_sinr_db = get_upload_sinr_db(part);
  if (!part->service_use) return;
  columns->cold_start_s = replace_zero_with_nan(part->service_use->cold_start_s);
  columns->batch_size = replace_zero_with_nan(part->service_use->batch_size);
}

// Tasks

// One row of task_log: the parts of one attempt, or a task that has none.
typedef struct {
  const Task *task;
  const Part *parts[TIER_COUNT];
  int part_count;
  bool is_latest;
  TimeScale scale;
} Attempt;

// Whether its row of part_details would have a value.
static bool has_details(const Scenario *scenario, const Attempt *attempt, int slot) {
  if (attempt->task->request || attempt->task->retries) return true;
  const Part *part = attempt->parts[slot];
  if (!part) return false;
  const Allocation *allocation = &part->allocation;
  return allocation->cpu_share + allocation->bandwidth_share + allocation->transmit_power_w > 0 ||
         has_reduced_speed(scenario, part) || (slot && part->sinr_duration_s > 0) ||
         (part->history && part->history->input.stalled_s + part->history->result.stalled_s > 0);
}

[[gnu::noinline]] static void write_details(JobLog *log, const Attempt *attempt, int32_t item, int slot) {
  const Task *task = attempt->task;
  DetailRow row = empty_detail_row;
  DetailColumns *columns = &row.named;
  columns->job_id = task->job->id;
  columns->item = item;
  columns->slot = slot;
  if (attempt->part_count) fill_part_details(log->scenario, attempt->parts[slot], columns);
  const ServiceRequest *request = attempt->is_latest && !slot ? task->request : nullptr;
  if (attempt->is_latest && !slot && task->retries) columns->task_energy_j = task->energy_j;
  if (request && request->output_tokens) {
    columns->prompt_tokens = request->prompt_tokens;
    columns->output_tokens = request->output_tokens;
    columns->time_to_first_token_s = request->time_to_first_token_s;
    columns->time_per_output_token_s = request->time_per_output_token_s;
  }
  sparse_table_add_row(&log->details, row.numbers, request ? log->scenario->services->names[request->service] : nullptr,
                       false);
}

// `end_ticks` is that of the attempt's row.
static void write_split(JobLog *log, const Attempt *attempt, int32_t item, double end_ticks, bool is_deferred) {
  SplitRow row = empty_split_row;
  SplitColumns *columns = &row.named;
  double *shares[] = {&columns->local_code, &columns->edge_code, &columns->cloud_code};
  double *returns[] = {&columns->returned_ticks_0, &columns->returned_ticks_1, &columns->returned_ticks_2};
  columns->job_id = attempt->task->job->id;
  columns->item = item;
  for (int slot = 0; slot < attempt->part_count; slot++) {
    const Part *part = attempt->parts[slot];
    assert(part);
    double returned_ticks = convert_to_ticks(&attempt->scale, part->returned_s);
    *shares[get_node_tier(log->scenario, part->node)] = encode_share(part->share);
    *returns[slot] = returned_ticks == end_ticks ? -1 : returned_ticks;
    if (slot) fill_part(log, &attempt->scale, part, &columns->parts[slot - 1]);
  }
  sparse_table_add_row(&log->splits, row.numbers, nullptr, is_deferred);
}

// `row` has the key, the workload and any columns of the job.
static void write_attempt(JobLog *log, const Attempt *attempt, TaskRow *row, double reward) {
  const Task *task = attempt->task;
  const Part *part = attempt->parts[0];
  const TimeScale *scale = &attempt->scale;
  TaskColumns *columns = &row->named;
  int32_t item = (int32_t)columns->item;
  bool is_split = attempt->part_count > 1 || (part && part->share != 1), is_detailed = false;
  bool is_deferred = is_split && ++log->split_count % DEFERRAL_PERIOD == 0;
  columns->origin_s = task->ready_s;
  columns->end_ticks = convert_to_ticks(scale, item ? task->finish_s : task->job->finish_s);
  if (attempt->is_latest) {
    columns->size_bits = task->size_bits;
    columns->work_cycles = task->work_cycles;
    columns->reward = reward;
  } else {
    columns->end_ticks = NAN; // a whole part that has returned has finished its task
  }
  if (part) {
    fill_part(log, scale, part, &columns->part);
    if (get_sent_s(part) != task->ready_s) columns->sent_ticks = convert_to_ticks(scale, get_sent_s(part));
    columns->upload_sinr_db = get_upload_sinr_db(part);
  }
  if (is_split) write_split(log, attempt, item, columns->end_ticks, is_deferred);
  for (int slot = 0; !slot || slot < attempt->part_count; slot++) {
    if (!has_details(log->scenario, attempt, slot)) continue;
    write_details(log, attempt, item, slot);
    is_detailed = true;
  }
  columns->job_code += attempt->is_latest << IS_TASK_BIT | attempt->part_count << PART_COUNT_BIT |
                       is_split << IS_SPLIT_BIT | is_detailed << HAS_DETAILS_BIT | scale->exponent << TICK_EXPONENT_BIT;
  Name buffer;
  const char *name = job_log_get_implicit_task_name(task->job->workload) ? nullptr : get_task_name(task, &buffer);
  sparse_table_add_row(&log->tasks, row->numbers, name, is_deferred);
}

// Takes the parts of one attempt from the list at `*parts`.
static Attempt take_attempt(const Task *task, const Part **parts) {
  Attempt attempt = {
      .task = task, .is_latest = *parts == task->parts, .scale = create_time_scale(task->ready_s, task->job->finish_s)};
  for (const Part *first = *parts; *parts && get_attempt(*parts) == get_attempt(first); *parts = (*parts)->next) {
    assert(attempt.part_count < TIER_COUNT);
    attempt.parts[attempt.part_count++] = *parts;
  }
  return attempt;
}

// Returns the predecessor that was computed last before the task's first attempt sent its last input, or -1.
static int32_t find_critical_predecessor(const Task *task) {
  const Graph *graph = task->job->graph;
  const Part *first_part = task->parts;
  while (first_part && first_part->next) first_part = first_part->next;
  double sent_s = first_part ? get_sent_s(first_part) : task->ready_s, latest_s = -1;
  int32_t critical = -1;
  for (int32_t i = graph->first_in[task->index]; i < graph->first_in[task->index + 1]; i++) {
    const Task *predecessor = &task->job->tasks[graph->edges[graph->incoming[i]].from];
    if (!predecessor->parts || !(predecessor->parts->finish_s <= sent_s && predecessor->parts->finish_s > latest_s))
      continue;
    latest_s = predecessor->parts->finish_s;
    critical = predecessor->index;
  }
  return critical;
}

// `origin` is the job's device for item 0, and otherwise a predecessor; -1 for none.
static TaskRow create_row(const JobLog *log, const Job *job, int32_t item, int64_t origin) {
  TaskRow row = empty_task_row;
  row.named.job_id = job->id;
  row.named.item = item;
  row.named.job_code = (job->workload - log->scenario->workloads) << WORKLOAD_BIT;
  row.named.part.node_code = (origin + 1) << ORIGIN_BIT;
  return row;
}

void job_log_write(JobLog *log, int32_t episode, const Job *job, double reward) {
  log_summaries_add_job(log->summaries, episode, job);
  TaskRow row = create_row(log, job, 0, job->source == CONTROLLER ? -1 : job->source - log->scenario->server_count);
  row.named.job_code += (int64_t)job->loss_reason << LOSS_REASON_BIT | job->status;
  if (isfinite(job->relative_deadline_s)) row.named.deadline_s = job->relative_deadline_s;
  const Task *task = job->tasks;
  if (job->task_count == 1 && !task->retries && task->ready_s == job->arrival_s) {
    Attempt attempt = take_attempt(task, &(const Part *){task->parts});
    write_attempt(log, &attempt, &row, reward);
    return;
  }
  row.named.origin_s = job->arrival_s;
  row.named.end_ticks = job->finish_s;
  row.named.part.compute_energy_j = job->energy_j;
  sparse_table_add_row(&log->tasks, row.numbers, nullptr, false);
  for (int32_t item = 1; task < job->tasks + job->task_count; task++) {
    int32_t predecessor = find_critical_predecessor(task);
    const Part *parts = task->parts;
    do {
      Attempt attempt = take_attempt(task, &parts);
      row = create_row(log, job, item++, predecessor);
      write_attempt(log, &attempt, &row, reward);
    } while (parts);
  }
}

void job_log_write_schedule(Spool *spool, const Scenario *scenario, const Job *job) {
  static const RowShape tasks = {"schedule", "workload, task, node",
                                 "position, job_id, arrival_s, queued_s, start_s, finish_s"};
  static const RowShape edges = {"schedule_edges", nullptr, "from_position, to_position, data_bits"};
  for (int32_t i = 0; i < job->task_count; i++) {
    const Part *part = job->tasks[i].parts;
    Name buffer, node = format_node_name(scenario, part->node);
    spool_add_row(spool, &tasks, STRINGS(job->workload->name, get_task_name(&job->tasks[i], &buffer), node.text),
                  NUMBERS(i, job->id, job->arrival_s, part->queued_s, part->start_s, part->finish_s));
  }
  for (int32_t i = 0; i < job->graph->edge_count; i++)
    spool_add_row(spool, &edges, NO_STRINGS,
                  NUMBERS(job->graph->edges[i].from, job->graph->edges[i].to, job->edge_bits[i]));
}

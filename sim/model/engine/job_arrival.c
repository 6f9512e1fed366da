#include "sim/model/engine/job_arrival.h"

#include "sim/model/engine/deadlines.h"
#include "sim/model/engine/decisions.h"
#include "sim/model/engine/jobs.h"
#include "sim/model/engine/overload.h"
#include "sim/model/engine/prefetch.h"
#include "sim/model/engine/random_graph.h"
#include "sim/model/engine/services.h"
#include "sim/model/engine/tasks.h"
#include "sim/model/engine/work_error.h"

#include <math.h>
#include <string.h>

static void draw_task(Job *job, int32_t index, const TraceRow *row, Random *random) {
  const Graph *graph = job->graph;
  const TaskSpec *spec = graph->tasks ? &graph->tasks[index] : nullptr;
  Task *task = &job->tasks[index];
  *task = (Task){.job = job,
                 .spec = spec,
                 .index = index,
                 .ready_s = NAN,
                 .finish_s = NAN,
                 .awaited_predecessors = graph->first_in[index + 1] - graph->first_in[index]};
  if (!spec) {
    task->work_cycles = distribution_draw(&job->workload->random_graph.work_cycles, random);
    return;
  }
  task->size_bits = row && !isnan(row->size_bits) ? row->size_bits : distribution_draw(&spec->size_bits, random);
  task->result_bits =
      row && !isnan(row->result_bits) ? row->result_bits : distribution_draw(&spec->result_bits, random);
  if (row && !isnan(row->work_cycles))
    task->work_cycles = row->work_cycles * (row->is_work_per_bit ? task->size_bits : 1);
  else
    task->work_cycles = distribution_draw(&spec->work, random) * (spec->work_per_bit ? task->size_bits : 1);
}

static void draw_job(Sim *sim, JobRecord *record, const TraceRow *row, Random *random) {
  Job *job = &record->job;
  const Workload *workload = job->workload;
  job->relative_deadline_s =
      row && !isnan(row->deadline_s) ? row->deadline_s : distribution_draw(&workload->deadline_s, random);
  job->absolute_deadline_s = job->arrival_s + job->relative_deadline_s;
  if (row && row->graph >= 0)
    job->graph = &workload->graphs[row->graph];
  else if (workload->graph_count > 1)
    job->graph = &workload->graphs[gsl_rng_uniform_int(&random->gsl, workload->graph_count)];
  else if (workload->graph_count)
    job->graph = workload->graphs;
  else
    job->graph = random_graph_draw(job_get_arena(sim, job), &workload->random_graph, random);

  const Graph *graph = job->graph;
  job->task_count = job->unfinished_tasks = graph->task_count;
  job->tasks = graph->task_count == 1 ? &record->only_task : NEW(job_get_arena(sim, job), Task, graph->task_count);
  for (int32_t i = 0; i < graph->task_count; i++) draw_task(job, i, row, random);
  if (graph->edge_count) job->edge_bits = NEW(job_get_arena(sim, job), double, graph->edge_count);
  for (int32_t edge = 0; edge < graph->edge_count; edge++)
    job->edge_bits[edge] =
        distribution_draw(graph->tasks ? &graph->edges[edge].data_bits : &workload->random_graph.data_bits, random);
}

// Other events may have moved the clock past a slot's boundary by a rounding error, which depends on the policy.
static double get_arrival_time_s(const Clock *clock) {
  return clock->slot_s > 0 ? round_up_to_slot(clock->now_s, clock->slot_s) : clock->now_s;
}

static void draw_run_times(Sim *sim, Job *job, Random *random) {
  for (Task *task = job->tasks; task < job->tasks + job->task_count; task++) {
    if (!task->spec || !task->spec->time_count) continue;
    double *times_s = NEW(job_get_arena(sim, job), double, task->spec->time_count);
    for (int32_t i = 0; i < task->spec->time_count; i++) {
      const RunTime *time = &task->spec->times[i];
      times_s[i] = time->distribution_s ? distribution_draw(time->distribution_s, random) : time->run_s;
    }
    task->run_times_s = times_s;
  }
}

static Job *create_job(Sim *sim, const Arrival *arrival) {
  JobRecord *record = pool_allocate(sim->arena, &sim->jobs.job_pool, sizeof *record);
  Job *job = &record->job;
  *job = (Job){.id = sim->jobs.next_id++,
               .workload = &sim->scenario->workloads[arrival->workload],
               .source = arrival->source,
               .cell = sim_get_cell(sim, arrival->source),
               .status = JOB_RUNNING,
               .arrival_s = get_arrival_time_s(&sim->clock),
               .finish_s = NAN,
               .deadline_timer.type = &DEADLINE_TIMER};
  draw_job(sim, record, arrival->row, &sim->job_streams[arrival->workload]);
  if (UNLIKELY(sim->scenario->has_random_times)) draw_run_times(sim, job, &sim->job_streams[arrival->workload]);
  if (UNLIKELY(sim->services)) services_draw_requests(sim, job, arrival->row, &sim->job_streams[arrival->workload]);
  if (UNLIKELY(sim->scenario->has_work_errors)) job_apply_work_errors(job, &sim->work_error_stream);
  Device *device = radio_get_device(&sim->radio, job->source);
  if (device) {
    const double *rates_bps = radio_get_rates_bps(&sim->radio, device);
    job->radio_bps[UP] = rates_bps[UP];
    job->radio_bps[DOWN] = rates_bps[DOWN];
  }
  return job;
}

static void admit_job(Sim *sim, Job *job) {
  job_insert(sim, job);
  if (sim->jobs.task_count > sim->scenario->backlog_limit && job->older) raise_overload_error(sim);
  if (sim->devices && !sim_node_is_up(sim, job->source)) {
    job_fail_transfer(sim, job);
    return;
  }
  if (job->workload->on_deadline == DEADLINE_DROP)
    timer_set(&sim->clock, &job->deadline_timer, TIMER_DEADLINE, job->absolute_deadline_s);
  if (sim->options.plans) decisions_add_job(sim, job);
  for (int32_t i = 0; i < job->task_count; i++)
    if (!job->tasks[i].awaited_predecessors) task_make_ready(sim, &job->tasks[i]);
}

static Arrival pop_arrival(Sim *sim) {
  if (sim->closed_loop && closed_loop_precedes(sim->closed_loop, arrivals_peek(&sim->arrivals)))
    return closed_loop_pop(sim->closed_loop, sim->job_streams);
  return arrivals_pop(&sim->arrivals);
}

// Every other event of the same instant comes first.
static void process_arrival(Clock *clock, Timer *timer) {
  if (clock_defer_timer(clock, timer, TIMER_ARRIVAL)) return;
  Sim *sim = get_clock_sim(clock);
  if (clock_is_due(clock, clock->background.next_s)) {
    clock_fire_background(clock);
    schedule_arrival(sim);
    return;
  }
  Arrival arrival = pop_arrival(sim);
  // An arrival time has not accumulated rounding errors, as a completion time may have.
  clock->now_s = max_double(clock->now_s, clock_get_effective_time_s(clock, arrival.time_s));
  prefetch_arrivals(sim);
  admit_job(sim, create_job(sim, &arrival));
  if (has_reached_task_limit(sim))
    clock->end_s = clock->now_s;
  else
    schedule_arrival(sim);
}

static const TimerType ARRIVAL_TIMER = {.fire = process_arrival};

void job_arrival_create(Sim *sim) {
  sim->job_streams = NEW(sim->arena, Random, sim->scenario->workload_count);
  sim->arrival_timer.type = &ARRIVAL_TIMER;
  arrivals_create(sim->arena, sim->scenario, &sim->arrivals);
  sim->closed_loop = closed_loop_create(sim->arena, sim->scenario);
}

static void seed_job_streams(Sim *sim, EpisodeSeed episode_seed) {
  if (UNLIKELY(sim->scenario->has_work_errors))
    random_seed(&sim->work_error_stream, derive_stream_seed(episode_seed, STREAM_WORK_ERRORS, 0));
  for (int32_t i = 0; i < sim->scenario->workload_count; i++)
    random_seed(&sim->job_streams[i], derive_stream_seed(episode_seed, STREAM_JOBS, i));
}

void sim_redraw_arrivals(Sim *sim, uint64_t seed) {
  // The time makes the streams differ from those of the episode, and from those of an earlier call with this seed.
  uint64_t time_bits;
  memcpy(&time_bits, &sim->clock.now_s, sizeof time_bits);
  EpisodeSeed episode_seed = sim->episode_seed;
  episode_seed.seed = hash_mix(hash_mix(episode_seed.seed, time_bits), seed);
  seed_job_streams(sim, episode_seed);
  uint64_t arrival_seed = derive_stream_seed(episode_seed, STREAM_ARRIVALS, 0);
  arrivals_redraw(&sim->arrivals, arrival_seed, sim->clock.now_s);
  if (sim->closed_loop) closed_loop_redraw(sim->closed_loop, arrival_seed);
  schedule_arrival(sim);
}

void job_arrival_begin_episode(Sim *sim) {
  sim->jobs.episode_task_count = 0;
  seed_job_streams(sim, sim->episode_seed);
  arrivals_begin_episode(&sim->arrivals, sim->episode_seed);
  if (sim->closed_loop) closed_loop_begin_episode(sim->closed_loop, sim->episode_seed);
  schedule_arrival(sim);
}

#include "sim/model/engine/services.h"

#include "sim/model/engine/batches.h"
#include "sim/model/engine/decisions.h"
#include "sim/model/engine/job_transfers.h"
#include "sim/model/engine/jobs.h"
#include "sim/model/engine/tasks.h"

#include <math.h>

struct Download {
  InternalJob internal; // in the job table while it runs, so that faults and handovers reroute it
  InstanceQueue *queue;
};

void services_begin_episode(Sim *sim) {
  sim->services->changed_queues.count = 0;
  sim->services->request_counts = nullptr;
  instances_begin_episode(&sim->services->instances, &sim->clock, sim->scenario, sizeof(InstanceQueue));
}

// Requests

static int32_t draw_service(const ServiceDemand *demand, const TraceRow *row, Random *random) {
  if (demand->services_by_id && row) return demand->services_by_id[row->service_id];
  if (demand->count <= 1) return demand->first_service;
  return demand->first_service + (int32_t)(demand->popularity ? gsl_ran_discrete(&random->gsl, demand->popularity)
                                                              : gsl_rng_uniform_int(&random->gsl, demand->count));
}

// `traced_count` is negative if the trace has none.
static int32_t draw_tokens(const Distribution *distribution, int32_t traced_count, int32_t min_count, Random *random) {
  double count = traced_count >= 0 ? traced_count : round(distribution_draw(distribution, random));
  return (int32_t)min_double(MAX_TOKENS, max_double(min_count, count));
}

// With this many services, the record of an instance is rarely in the cache.
constexpr int MIN_SERVICES_TO_PREFETCH = 512;

// The first server of the job's cell is the likeliest node, and the placement takes long enough to hide the latency.
static void prefetch_instance(const Sim *sim, const Job *job, int32_t service) {
  int32_t node = job->cell == NO_CELL ? 0 : sim->scenario->cells[job->cell].first_server;
  Instance *instance =
      node < sim->scenario->server_count ? instances_find(&sim->services->instances, node, service) : nullptr;
  if (!instance) return;
  prefetch(instance);
  prefetch(&instance->link);
  prefetch(&get_instance_queue(instance)->timer);
}

void services_draw_requests(Sim *sim, Job *job, const TraceRow *row, Random *random) {
  for (Task *task = job->tasks; task < job->tasks + job->task_count; task++) {
    const ServiceDemand *demand = task->spec ? task->spec->service : nullptr;
    if (!demand) continue;
    int32_t service = draw_service(demand, row, random);
    if (sim->scenario->services->service_count >= MIN_SERVICES_TO_PREFETCH) prefetch_instance(sim, job, service);
    const ServiceGroup *group = get_service_group(sim->scenario->services, service);
    ServiceRequest *request = task->request = pool_allocate(sim->arena, &sim->services->request_pool, sizeof *request);
    *request = (ServiceRequest){group, service, .time_to_first_token_s = NAN, .time_per_output_token_s = NAN};
    if (sim->services->request_counts) sim->services->request_counts[service]++;
    if (group->batching != BATCHING_CONTINUOUS) continue;
    request->prompt_tokens = draw_tokens(&demand->prompt_tokens, row ? row->prompt_tokens : -1, 0, random);
    request->output_tokens = draw_tokens(&demand->output_tokens, row ? row->output_tokens : -1, 1, random);
    task->work_cycles =
        group->prefill_cycles * request->prompt_tokens + group->decode_cycles * (request->output_tokens - 1);
  }
}

void services_free_ended_requests(Sim *sim) {
  for (int32_t i = 0; i < sim->jobs.ended.count; i++) {
    const Job *job = sim->jobs.ended.items[i];
    for (const Task *task = job->tasks; task < job->tasks + job->task_count; task++) {
      if (!task->request) continue;
      for (const Part *part = task->parts; part; part = part->next)
        if (part->service_use) pool_free(&sim->services->use_pool, part->service_use, sizeof(ServiceUse));
      pool_free(&sim->services->request_pool, task->request, sizeof(ServiceRequest));
    }
  }
}

// Users

void services_acquire_part(Sim *sim, Part *part) {
  ServiceRequest *request = part->task->request;
  request->time_to_first_token_s = request->time_per_output_token_s = NAN;
  if (!services_fit_cache(sim, request, part->node)) return;
  InstanceQueue *queue = get_instance_queue(instance_acquire(&sim->services->instances, part->node, request->service));
  queue_initialize_lists(queue);
  part->service_use = pool_allocate(sim->arena, &sim->services->use_pool, sizeof(ServiceUse));
  *part->service_use = (ServiceUse){.part = part, .queue = queue};
}

bool services_hold_part(Sim *sim, Part *part) {
  ServiceUse *use = part->service_use;
  if (!use) {
    job_abort(sim, part->task->job, LOSS_KV_CACHE);
    return true;
  }
  InstanceQueue *queue = use->queue;
  bool is_batched = queue->instance.group->batching != BATCHING_NONE;
  if (!is_batched && queue->instance.state == INSTANCE_WARM) return false;
  if (is_batched && batches_are_queue_limited(sim, queue)) {
    job_abort(sim, part->task->job, LOSS_QUEUE_LIMIT);
    return true;
  }
  part->state = PART_QUEUED;
  use->state = USE_WAITING;
  TAILQ_INSERT_TAIL(&queue->waiting, use, link);
  queue->waiting_count++;
  if (is_batched) queue_mark_changed(sim, queue);
  return true;
}

static void add_cold_start_wait(const Sim *sim, ServiceUse *use) {
  use->cold_start_s += sim->clock.now_s - max_double(use->part->queued_s, use->queue->cold_since_s);
}

void services_release_part(Sim *sim, Part *part) {
  ServiceUse *use = part->service_use;
  InstanceQueue *queue = use->queue;
  if (!queue) return;
  if (use->state != USE_DETACHED) {
    if (use->state == USE_WAITING && queue->instance.state != INSTANCE_WARM) add_cold_start_wait(sim, use);
    if (queue->instance.group->batching == BATCHING_CONTINUOUS)
      model_remove_request(sim, queue, use);
    else if (queue->instance.group->batching == BATCHING_DYNAMIC)
      batches_remove_part(sim, queue, use);
    else
      queue_remove_waiting(queue, use);
  }
  use->queue = nullptr;
  instance_release(&sim->services->instances, &queue->instance);
}

// Cold starts

static void finish_startup(Clock *clock, Timer *timer) {
  Sim *sim = get_clock_sim(clock);
  InstanceQueue *queue = CONTAINER_OF(timer, InstanceQueue, timer);
  instance_set_warm(&sim->services->instances, &queue->instance);
  request_dispatch(sim);
  for (ServiceUse *use = TAILQ_FIRST(&queue->waiting); use; use = TAILQ_NEXT(use, link)) add_cold_start_wait(sim, use);
  if (queue->instance.group->batching != BATCHING_NONE) {
    queue_mark_changed(sim, queue);
    return;
  }
  for (ServiceUse *use; (use = TAILQ_FIRST(&queue->waiting));) {
    queue_remove_waiting(queue, use);
    use->part->state = PART_UPLOADING;
    LIST_PUSH(sim->arena, sim->arrived_parts, use->part);
  }
}

static void begin_startup(Sim *sim, InstanceQueue *queue) {
  static const TimerType STARTUP_TIMER = {.fire = finish_startup};
  Instance *instance = &queue->instance;
  Clock *clock = &sim->clock;
  instance->has_image = true;
  queue->ready_s = instance->is_preloaded
                       ? max_double(clock->now_s, host_get_preload_ready_s(instance->host, instance->group))
                       : clock->now_s + instance->group->startup_s;
  queue->timer.type = &STARTUP_TIMER;
  timer_set(clock, &queue->timer, TIMER_FINISH, clock_get_effective_time_s(clock, queue->ready_s));
}

static void end_download(Sim *sim, Download *download) {
  job_cancel_transfers(sim, &download->internal.job, nullptr);
  job_remove(sim, &download->internal.job);
  download->internal.part.state = PART_LOST;
}

// Returns false if the node needs no transfer.
static bool begin_download(Sim *sim, InstanceQueue *queue) {
  int32_t node = queue->instance.host->node;
  const ServiceGroup *group = queue->instance.group;
  if (queue->instance.has_image || group->image_bits == 0 || get_node_tier(sim->scenario, node) == TIER_CLOUD)
    return false;
  if (!queue->download) queue->download = NEW(sim->services->instances.arena, Download, 1);
  InternalJob *internal = &queue->download->internal;
  queue->download->queue = queue;
  internal_job_initialize(sim, internal);
  if (is_device(sim, node)) internal->job.source = node;
  internal->job.cell = sim_get_cell(sim, internal->job.source);
  internal->part.node = node;
  internal->part.awaited_inputs = 1;
  job_insert(sim, &internal->job);
  int32_t source = find_image_source(sim, node);
  assert(source != NO_NODE);
  queue->ready_s = sim->clock.now_s + group->startup_s +
                   path_get_transfer_time_s(sim_get_path(sim, source, node), group->image_bits);
  if (job_transfer_send(sim, &internal->part, source, node, group->image_bits) != SEND_DELIVERED) return true;
  end_download(sim, queue->download);
  return false;
}

void services_finish_download(Sim *sim, Part *part) {
  Download *download = CONTAINER_OF(part, Download, internal.part);
  end_download(sim, download);
  begin_startup(sim, download->queue);
}

void queue_stop_instance(Sim *sim, InstanceQueue *queue) {
  if (queue->instance.state < INSTANCE_STARTING) return;
  if (queue->download && queue->download->internal.part.state == PART_UPLOADING) end_download(sim, queue->download);
  timer_cancel(&sim->clock, &queue->timer, TIMER_FINISH);
  if (queue->instance.state == INSTANCE_WARM) queue->cold_since_s = sim->clock.now_s;
  instance_stop(&sim->services->instances, &queue->instance);
}

void services_cancel_download(Sim *sim, Job *job) {
  queue_stop_instance(sim, CONTAINER_OF(job, Download, internal.job)->queue);
}

void services_start_waiting(Sim *sim, Host *host) {
  Services *services = sim->services;
  for (Instance *instance; (instance = host_start_next(&services->instances, host));) {
    InstanceQueue *queue = get_instance_queue(instance);
    services->cold_start_count += !instance->is_preloaded && sim->clock.now_s >= sim->scenario->warmup_s;
    if (!begin_download(sim, queue)) begin_startup(sim, queue);
  }
}

void services_update(Sim *sim) {
  Services *services = sim->services;
  InstanceTable *table = &services->instances;
  while (services_have_changed(services)) {
    for (int32_t i = 0; i < table->changed_hosts.count; i++) {
      Host *host = table->changed_hosts.items[i];
      host->has_changed = false;
      if (host->models.count) models_update_host(sim, host);
      services_start_waiting(sim, host);
    }
    table->changed_hosts.count = 0;
    for (int32_t i = 0; i < services->changed_queues.count; i++) {
      InstanceQueue *queue = services->changed_queues.items[i];
      queue->has_changed = false;
      if (queue->instance.state != INSTANCE_WARM) continue;
      if (queue->instance.group->batching == BATCHING_CONTINUOUS)
        model_update(sim, queue);
      else
        batches_update(sim, queue);
    }
    services->changed_queues.count = 0;
  }
}

// Faults

void services_stop_node(Sim *sim, int32_t node) {
  Host *host = instances_get_or_create_host(&sim->services->instances, node);
  host->is_down = true;
  batches_fail_node(sim, node);
  for (int32_t i = 0; i < host->instances.count; i++) {
    InstanceQueue *queue = get_instance_queue(host->instances.items[i]);
    while (queue->generating.count)
      part_fail(sim, CONTAINER_OF(queue->generating.items[0].entry, ServiceUse, finish_entry)->part);
    while (!TAILQ_EMPTY(&queue->admitted)) part_fail(sim, TAILQ_FIRST(&queue->admitted)->part);
    while (!TAILQ_EMPTY(&queue->waiting)) part_fail(sim, TAILQ_FIRST(&queue->waiting)->part);
    queue_stop_instance(sim, queue);
  }
}

void services_resume_node(Sim *sim, int32_t node, bool is_repair) {
  Host *host = instances_get_or_create_host(&sim->services->instances, node);
  host->is_down = false;
  if (is_repair) host->up_since_s = sim->clock.now_s;
  instances_mark_changed(&sim->services->instances, host);
}

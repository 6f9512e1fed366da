// Continuous batching of language models. One Batch is either an iteration that admits requests, or all the iterations
// until the next request ends. The latter is cut short when a request could join, so the cost is per change of the
// batch and not per token. A request moves from `waiting` to `admitted`, and after its first token to `generating`.
#include "sim/model/engine/batches.h"
#include "sim/model/engine/services.h"

#include <math.h>

static ServiceRequest *get_request(const ServiceUse *use) {
  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): CONTAINER_OF leaves the member, but not the ServiceUse
  return use->part->task->request;
}

static ServiceUse *get_next_to_finish(const InstanceQueue *queue) {
  return CONTAINER_OF(queue->generating.items[0].entry, ServiceUse, finish_entry);
}

static int32_t count_running(const InstanceQueue *queue) {
  return queue->generating.count + queue->admitted_count;
}

static double get_first_cache_bits(const InstanceQueue *queue) {
  return request_get_cache_bits(get_request(TAILQ_FIRST(&queue->waiting)));
}

static bool can_admit(const InstanceQueue *queue) {
  return queue->waiting_count && count_running(queue) < queue->instance.group->max_batch_size &&
         get_first_cache_bits(queue) <= host_get_available_bits(queue->instance.host);
}

static void admit_first(Sim *sim, InstanceQueue *queue) {
  ServiceUse *use = TAILQ_FIRST(&queue->waiting);
  host_reserve_memory(&sim->services->instances, queue->instance.host, get_first_cache_bits(queue));
  queue_remove_waiting(queue, use);
  TAILQ_INSERT_TAIL(&queue->admitted, use, link);
  queue->admitted_count++;
  use->state = USE_BATCHED;
}

static void unblock_model(Sim *sim, InstanceQueue *queue) {
  TAILQ_REMOVE(&queue->instance.host->blocked_models, &queue->instance, link);
  queue->is_blocked = false;
  instances_mark_changed(&sim->services->instances, queue->instance.host);
}

// Blocked models could hold each other's memory forever. So the first stops later ones, if that makes room for it.
static void stop_blocking_models(Sim *sim, InstanceQueue *queue) {
  Host *host = queue->instance.host;
  double blocked_bits = 0, needed_bits = get_first_cache_bits(queue);
  for (Instance *other = TAILQ_NEXT(&queue->instance, link); other; other = TAILQ_NEXT(other, link))
    blocked_bits += other->is_preloaded ? 0 : other->group->memory_bits;
  if (needed_bits > host_get_available_bits(host) + blocked_bits) return;
  for (Instance *other = TAILQ_NEXT(&queue->instance, link), *next; other && !can_admit(queue); other = next) {
    next = TAILQ_NEXT(other, link);
    if (other->is_preloaded || other->group->memory_bits == 0) continue;
    unblock_model(sim, get_instance_queue(other));
    queue_stop_instance(sim, get_instance_queue(other));
  }
}

void models_update_host(Sim *sim, Host *host) {
  for (Instance *instance; (instance = TAILQ_FIRST(&host->blocked_models));) {
    InstanceQueue *queue = get_instance_queue(instance);
    queue_drop_late_parts(sim, queue, 1);
    if (!queue->is_blocked) continue;
    stop_blocking_models(sim, queue);
    if (!can_admit(queue)) break;
    admit_first(sim, queue);
    unblock_model(sim, queue);
    queue_mark_changed(sim, queue);
  }
  for (int32_t i = 0; i < host->models.count; i++) {
    InstanceQueue *queue = get_instance_queue(host->models.items[i]);
    if (queue->batch && can_admit(queue)) queue_mark_changed(sim, queue);
  }
}

static double get_decode_iteration_cycles(const Batch *batch) {
  const ServiceGroup *group = batch->queue->instance.group;
  return group->fixed_cycles + group->decode_cycles * batch->older_count;
}

static void end_after_current_iteration(Sim *sim, Batch *batch) {
  const Part *part = &batch->internal.part;
  if (part->run_s == 0) return;
  double used_s = part->run_s - sim_get_remaining_s(sim, part) - get_clock_error_s(sim->clock.now_s);
  double iteration_count = max_double(0, ceil(used_s / part->run_s * batch->iteration_count - 1e-9));
  if (iteration_count >= batch->iteration_count) return;
  batch->iteration_count = iteration_count;
  batch_set_work(sim, batch, iteration_count * get_decode_iteration_cycles(batch));
}

void model_update(Sim *sim, InstanceQueue *queue) {
  Batch *batch = queue->batch;
  if (batch) {
    if (batch->is_formed && batch->size == batch->older_count && (queue->has_lost_request || can_admit(queue)))
      end_after_current_iteration(sim, batch);
  } else if (count_running(queue)) {
    batch_submit(sim, queue,
                 (queue->generating.count ? get_next_to_finish(queue) : TAILQ_FIRST(&queue->admitted))->part);
  } else if (queue->waiting_count && !queue->is_blocked) {
    TAILQ_INSERT_TAIL(&queue->instance.host->blocked_models, &queue->instance, link);
    queue->is_blocked = true;
    instances_mark_changed(&sim->services->instances, queue->instance.host);
  }
}

void model_form_batch(Sim *sim, InstanceQueue *queue) {
  const ServiceGroup *group = queue->instance.group;
  Batch *batch = queue->batch;
  while (can_admit(queue)) admit_first(sim, queue);
  queue->has_lost_request = false;
  batch->size = count_running(queue);
  batch->older_count = queue->generating.count;
  batch->iteration_count = queue->admitted_count ? 1 : heap_get_min_key(&queue->generating) - queue->iteration_count;
  batch->prefill_cycles = 0;
  for (ServiceUse *use = TAILQ_FIRST(&queue->admitted); use; use = TAILQ_NEXT(use, link)) {
    use->part->start_s = sim->clock.now_s;
    use->batch_size = batch->size;
    batch->prefill_cycles += group->prefill_cycles * get_request(use)->prompt_tokens;
    batch->internal.task.size_bits += use->part->task->size_bits;
  }
  batch_set_work(sim, batch, batch->iteration_count * get_decode_iteration_cycles(batch) + batch->prefill_cycles);
}

// The energy of a request that has `cycles` of the work of one iteration.
static double get_energy_share_j(const Batch *batch, double cycles) {
  double total_cycles = batch->prefill_cycles + batch->queue->instance.group->decode_cycles * batch->older_count;
  return batch->internal.part.compute_energy_j * (total_cycles > 0 ? cycles / total_cycles : 1.0 / batch->size);
}

static void record_first_token(Sim *sim, ServiceUse *use) {
  const Part *part = use->part;
  const Job *job = part->task->job;
  Path path = sim_get_path(sim, part->node, job->source);
  if (path.rate_bps <= 0) path = sim_get_intact_path(sim, job, part->node, job->source);
  use->first_token_s = sim->clock.now_s;
  get_request(use)->time_to_first_token_s =
      sim->clock.now_s - part->task->ready_s + (path.rate_bps > 0 ? path.latency_s : 0);
}

static void remove_running(Sim *sim, InstanceQueue *queue, ServiceUse *use) {
  if (use->state == USE_DECODING) {
    heap_remove(&queue->generating, &use->finish_entry);
    use->part->compute_energy_j += queue->decode_energy_j - use->energy_offset_j;
  } else {
    TAILQ_REMOVE(&queue->admitted, use, link);
    queue->admitted_count--;
  }
  use->state = USE_DETACHED;
  host_release_memory(&sim->services->instances, queue->instance.host, request_get_cache_bits(get_request(use)));
}

void model_complete_batch(Sim *sim, InstanceQueue *queue) {
  const ServiceGroup *group = queue->instance.group;
  const Batch *batch = queue->batch;
  queue->batch = nullptr;
  queue->iteration_count += batch->iteration_count;
  if (batch->older_count) queue->decode_energy_j += get_energy_share_j(batch, group->decode_cycles);
  for (ServiceUse *use; (use = TAILQ_FIRST(&queue->admitted)); queue->admitted_count--) {
    const ServiceRequest *request = get_request(use);
    TAILQ_REMOVE(&queue->admitted, use, link);
    record_first_token(sim, use);
    use->part->compute_energy_j += get_energy_share_j(batch, group->prefill_cycles * request->prompt_tokens);
    use->energy_offset_j = queue->decode_energy_j;
    use->state = USE_DECODING;
    heap_set(sim->services->instances.arena, &queue->generating, &use->finish_entry,
             queue->iteration_count + request->output_tokens - 1, sim->clock.sequence++);
  }
  while (heap_get_min_key(&queue->generating) <= queue->iteration_count) {
    ServiceUse *use = get_next_to_finish(queue);
    ServiceRequest *request = get_request(use);
    if (request->output_tokens > 1)
      request->time_per_output_token_s = (sim->clock.now_s - use->first_token_s) / (request->output_tokens - 1);
    remove_running(sim, queue, use);
    compute_cancel(&sim->compute, compute_find_node(&sim->compute, use->part->node), &use->part->execution);
    batch_finish_member(sim, use->part);
  }
  queue_mark_changed(sim, queue);
}

void model_remove_request(Sim *sim, InstanceQueue *queue, ServiceUse *use) {
  if (use->state == USE_WAITING) {
    queue_remove_waiting(queue, use);
    if (queue->is_blocked) instances_mark_changed(&sim->services->instances, queue->instance.host);
    if (queue->is_blocked && !queue->waiting_count) unblock_model(sim, queue);
  } else {
    remove_running(sim, queue, use);
    queue->has_lost_request = true;
    if (queue->batch && !count_running(queue)) batch_destroy(sim, queue->batch);
  }
  queue_mark_changed(sim, queue);
}

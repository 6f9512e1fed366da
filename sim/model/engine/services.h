// Services in the engine: parts as users of instances, and the downloads and start-ups that they wait for.
#pragma once

#include "sim/model/engine/instance_queue.h"

void services_begin_episode(Sim *sim);
// Gives the tasks of a new job their requests. `row` may be NULL.
void services_draw_requests(Sim *sim, Job *job, const TraceRow *row, Random *random);
// Call before the ended jobs are freed.
void services_free_ended_requests(Sim *sim);

// Makes a part of a ready task a user of its instance, unless its KV cache could never fit. services_hold_part then
// drops it.
void services_acquire_part(Sim *sim, Part *part);
// Call when a part has its inputs and its node is up. Returns false if it is to be admitted to the node now.
[[nodiscard]] bool services_hold_part(Sim *sim, Part *part);
// Call when a part has been computed, or before it is cancelled.
void services_release_part(Sim *sim, Part *part);

// Call when the part of an internal job has received its input, which is an image.
void services_finish_download(Sim *sim, Part *part);
// Cancels the download of an internal job, and the start that it belongs to.
void services_cancel_download(Sim *sim, Job *job);

// Cancels its download or start-up, if it has one. Does nothing if it is stopped or waiting.
void queue_stop_instance(Sim *sim, InstanceQueue *queue);
// Stops the node's instances, and fails the tasks that wait for them or are in their batches.
void services_stop_node(Sim *sim, int32_t node);
// `is_repair`: preloaded instances need their `startup_time` again.
void services_resume_node(Sim *sim, int32_t node, bool is_repair);

// Begins the cold starts that wait on `host` and fit now.
void services_start_waiting(Sim *sim, Host *host);
// Begins the cold starts and batches that have become possible in this instant.
void services_update(Sim *sim);

static inline bool services_have_changed(const Services *services) {
  return services->changed_queues.count || services->instances.changed_hosts.count;
}

// service_view.c

// The cloud server that `node` would download an image from; NO_NODE if even an intact network has none.
int32_t find_image_source(Sim *sim, int32_t node);
// Whether `node` could ever hold the instance that `request` needs, and get its image.
bool services_allow_node(const Sim *sim, const ServiceRequest *request, int32_t node);
// False if the KV cache of `request` could never fit on `node`.
bool services_fit_cache(const Sim *sim, const ServiceRequest *request, int32_t node);
// Adds the cold start, and the wait and fixed work of batches, to the forecast wait for a core, `core_wait_s`.
double services_estimate_wait_s(const Sim *sim, const Task *task, int32_t node, double core_wait_s);

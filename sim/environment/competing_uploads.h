// The uploads that a new upload in the same cell would slow down, and the deadline misses that it would cause.
// Discounted returns cover a decision's effect on later tasks; this module estimates its effect on earlier ones.
#pragma once

#include "sim/environment/offload_features.h"
#include "sim/model/engine/view.h"

constexpr int MAX_COMPETING_UPLOADS = 8;
constexpr int COMPETITION_FEATURE_COUNT = 4;

extern const char *const competition_feature_names[COMPETITION_FEATURE_COUNT];

// The latest uploads of each cell that can still be on time.
typedef struct UploadTracker UploadTracker;

UploadTracker *upload_tracker_create(Arena *arena, const Scenario *scenario);
void upload_tracker_clear(UploadTracker *tracker);
// For a task that has just been assigned, with the view that it was assigned on.
void upload_tracker_add_task(UploadTracker *tracker, Sim *sim, const Task *task, const OffloadView *view);
void upload_tracker_remove_job(UploadTracker *tracker, const Job *job);

typedef struct {
  UploadProgress progress;
  int32_t transfer_count;           // transfers on its busiest link, itself included
  double slack_s, forecast_error_s; // at its current rate, and the error of that estimate
} CompetingUpload;

typedef struct {
  const Task *task;
  const OffloadView *view;
  CompetingUpload items[MAX_COMPETING_UPLOADS];
  int count;
} CompetingUploads;

void find_competing_uploads(const UploadTracker *tracker, Sim *sim, const Task *task, const OffloadView *view,
                            CompetingUploads *competitors);
// The expected number of additional deadline misses if the task is split into `shares`.
double estimate_caused_misses(const CompetingUploads *competitors, const double shares[TIER_COUNT]);
void encode_competition_features(const CompetingUploads *competitors, float features[COMPETITION_FEATURE_COUNT]);

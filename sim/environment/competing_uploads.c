#include "sim/environment/competing_uploads.h"

#include <math.h>

// Estimates assume constant rates, so a task estimated at up to this multiple of its remaining time may be on time.
constexpr double MAX_FEASIBLE_RATIO = 1.3;
constexpr double RELATIVE_FORECAST_ERROR = 0.06;

const char *const competition_feature_names[] = {"harm_of_half_the_rest_on_edge", "harm_of_the_rest_on_edge",
                                                 "harm_of_the_rest_on_cloud", "harm_of_all_on_edge"};

typedef struct {
  const Part *part;
  double latest_end_s; // for its result to be back by the deadline
} Upload;

typedef struct {
  Upload latest[MAX_COMPETING_UPLOADS];
  int count;
} CellUploads;

struct UploadTracker {
  CellUploads *cells;
  int32_t cell_count;
};

UploadTracker *upload_tracker_create(Arena *arena, const Scenario *scenario) {
  UploadTracker *tracker = NEW(arena, UploadTracker, 1);
  *tracker = (UploadTracker){NEW(arena, CellUploads, scenario->cell_count), scenario->cell_count};
  return tracker;
}

void upload_tracker_clear(UploadTracker *tracker) {
  for (int32_t cell = 0; cell < tracker->cell_count; cell++) tracker->cells[cell].count = 0;
}

static void remove_upload(CellUploads *cell, int index) {
  for (cell->count--; index < cell->count; index++) cell->latest[index] = cell->latest[index + 1];
}

static const TierCost *get_part_cost(Sim *sim, const OffloadView *view, const Part *part) {
  return &view->costs[get_node_tier(sim_get_scenario(sim), part->node)];
}

void upload_tracker_add_task(UploadTracker *tracker, Sim *sim, const Task *task, const OffloadView *view) {
  const Job *job = task->job;
  if (job->cell == NO_CELL || job->status != JOB_RUNNING ||
      !(job->relative_deadline_s > 0 && job->relative_deadline_s < INFINITY))
    return;
  double deadline_s = job->absolute_deadline_s;
  for (const Part *part = task->parts; part && part->state != PART_LOST; part = part->next)
    if (tier_cost_get_finish_s(get_part_cost(sim, view, part), part->share) >
        MAX_FEASIBLE_RATIO * (deadline_s - sim_get_time_s(sim)))
      return;
  CellUploads *cell = &tracker->cells[job->cell];
  for (int index = cell->count - 1; index >= 0; index--)
    if (cell->latest[index].part->state != PART_UPLOADING) remove_upload(cell, index);
  for (const Part *part = task->parts; part; part = part->next) {
    if (part->state != PART_UPLOADING || part->node == job->source) continue;
    if (sim_get_congestion(sim, job->source, part->node).transfer_count == 0) continue; // Nothing is shared.
    const TierCost *cost = get_part_cost(sim, view, part);
    if (cell->count == MAX_COMPETING_UPLOADS) remove_upload(cell, 0);
    cell->latest[cell->count++] =
        (Upload){part, deadline_s - cost->up_latency_s - part->share * cost->compute_s - cost->return_s};
  }
}

void upload_tracker_remove_job(UploadTracker *tracker, const Job *job) {
  if (job->cell == NO_CELL) return;
  CellUploads *cell = &tracker->cells[job->cell];
  for (int index = cell->count - 1; index >= 0; index--)
    if (cell->latest[index].part->task->job == job) remove_upload(cell, index);
}

void find_competing_uploads(const UploadTracker *tracker, Sim *sim, const Task *task, const OffloadView *view,
                            CompetingUploads *competitors) {
  *competitors = (CompetingUploads){.task = task, .view = view};
  if (task->job->cell == NO_CELL) return;
  const CellUploads *cell = &tracker->cells[task->job->cell];
  for (const Upload *upload = cell->latest; upload < cell->latest + cell->count; upload++) {
    CompetingUpload *competitor = &competitors->items[competitors->count];
    if (!sim_get_upload_progress(sim, upload->part, &competitor->progress)) continue;
    competitor->transfer_count =
        sim_get_congestion(sim, upload->part->task->job->source, upload->part->node).transfer_count;
    if (competitor->transfer_count == 0) continue;
    competitor->slack_s =
        upload->latest_end_s - sim_get_time_s(sim) - competitor->progress.unsent_bits / competitor->progress.rate_bps;
    competitor->forecast_error_s = RELATIVE_FORECAST_ERROR * upload->part->task->job->relative_deadline_s;
    competitors->count++;
  }
}

static double estimate_on_time_probability(double slack_s, double forecast_error_s) {
  return 0.5 + 0.5 * slack_s / sqrt(forecast_error_s * forecast_error_s + slack_s * slack_s);
}

// While both are sending, the transfers on the competitor's link each lose a part of the new upload's rate, at most as
// under fair sharing. A competitor slower than the new upload has another bottleneck, and loses nothing.
static double estimate_added_delay_s(const CompetingUpload *competitor, double bits, double upload_s) {
  if (!(upload_s > 0 && upload_s < INFINITY)) return 0;
  double new_bps = bits / upload_s, before_bps = competitor->progress.rate_bps;
  double lost_bps = fmin(fmin(new_bps / competitor->transfer_count, before_bps / (competitor->transfer_count + 1)),
                         before_bps - new_bps);
  if (lost_bps <= 0) return 0;
  return fmin(upload_s, competitor->progress.unsent_bits / (before_bps - lost_bps)) * lost_bps / before_bps;
}

double estimate_caused_misses(const CompetingUploads *competitors, const double shares[TIER_COUNT]) {
  double caused_misses = 0;
  for (const CompetingUpload *competitor = competitors->items; competitor < competitors->items + competitors->count;
       competitor++) {
    double delay_s = 0;
    for (Tier tier = TIER_EDGE; tier < TIER_COUNT; tier++)
      if (competitors->view->allowed[tier])
        delay_s += estimate_added_delay_s(competitor, shares[tier] * competitors->task->size_bits,
                                          shares[tier] * competitors->view->costs[tier].upload_s);
    caused_misses += estimate_on_time_probability(competitor->slack_s, competitor->forecast_error_s) -
                     estimate_on_time_probability(competitor->slack_s - delay_s, competitor->forecast_error_s);
  }
  return caused_misses;
}

void encode_competition_features(const CompetingUploads *competitors, float features[COMPETITION_FEATURE_COUNT]) {
  double remote_share = 1 - competitors->view->max_shares[TIER_LOCAL];
  const double splits[COMPETITION_FEATURE_COUNT][TIER_COUNT] = {
      {0, remote_share / 2, 0}, {0, remote_share, 0}, {0, 0, remote_share}, {0, 1, 0}};
  for (int i = 0; i < COMPETITION_FEATURE_COUNT; i++) features[i] = estimate_caused_misses(competitors, splits[i]);
}

#include "sim/policy/planner/link_planner.h"

#include "sim/core/map.h"
#include "sim/core/min_max.h"

typedef struct {
  Schedule schedule;
  int64_t series_serial; // of the last series that used it
  double series_end_s;   // when that series leaves it
} LinkSchedule;

struct LinkReservation {
  LinkSchedule *link;
  Span span;
  LinkReservation *next;
};

// One link of the current transfer.
typedef struct {
  LinkSchedule *link;
  LinkQueue *queue;
  double duration_s;
  bool is_bottleneck;
} LinkUse;

struct LinkPlanner {
  Arena *arena;
  ScheduleSet *schedules;
  Sim *sim;
  Map links; // of LinkSchedule, by the address of the LinkQueue
  int64_t series_serial;
  LIST(LinkUse) uses;
  LIST(LinkQueue *) bottlenecks;
};

LinkPlanner *link_planner_create(Arena *arena, ScheduleSet *schedules) {
  LinkPlanner *planner = NEW(arena, LinkPlanner, 1);
  *planner = (LinkPlanner){.arena = arena, .schedules = schedules};
  return planner;
}

void link_planner_begin_series(LinkPlanner *planner, Sim *sim) {
  planner->sim = sim;
  planner->series_serial++;
}

static LinkSchedule *get_link_schedule(LinkPlanner *planner, const LinkQueue *queue) {
  LinkSchedule *link = map_get(&planner->links, (uintptr_t)queue);
  if (!link) {
    link = NEW(planner->arena, LinkSchedule, 1);
    map_put(planner->arena, &planner->links, (uintptr_t)queue, link);
  }
  if (!schedule_is_synchronized(planner->schedules, &link->schedule))
    schedule_synchronize(planner->schedules, &link->schedule, 1, sim_get_time_s(planner->sim),
                         sim_get_link_load_s(planner->sim, queue));
  if (link->series_serial != planner->series_serial) link->series_end_s = 0;
  link->series_serial = planner->series_serial;
  return link;
}

// An upload with a `bandwidth_share` does not compete for the rest of its radio.
static void list_link_uses(LinkPlanner *planner, const Task *task, const TransferRequest *request) {
  const Allocation *allocation = sim_get_upload_allocation(planner->sim, task, request->from);
  double rate_bps = request->path.rate_bps;
  int32_t count = 0;
  const SharedLink *links = sim_list_shared_links(planner->sim, request->from, request->to, rate_bps, &count);
  planner->uses.count = 0;
  for (int32_t i = 0; i < count; i++) {
    if (links[i].is_radio && allocation && allocation->bandwidth_share > 0) continue;
    LIST_PUSH(planner->arena, planner->uses,
              (LinkUse){.link = get_link_schedule(planner, links[i].queue),
                        .queue = links[i].queue,
                        .duration_s = request->bits / links[i].rate_bps,
                        .is_bottleneck = GAP_TOLERANCE * links[i].rate_bps <= rate_bps});
  }
}

static Span find_link_span(const LinkUse *use, double from_s, double duration_s) {
  return schedule_find_span(&use->link->schedule, max_double(from_s, use->link->series_end_s), duration_s);
}

// The earliest span in which all bottlenecks are free. It is final once every link has accepted it in turn.
static Span find_common_span(const LinkPlanner *planner, double ready_s, double duration_s) {
  Span span = {ready_s, ready_s + duration_s};
  int32_t count = planner->uses.count;
  for (int32_t i = 0, accepted_count = 0; accepted_count < count; i = (i + 1) % count, accepted_count++) {
    if (!planner->uses.items[i].is_bottleneck) continue;
    Span free_span = find_link_span(&planner->uses.items[i], span.start_s, duration_s);
    if (free_span.start_s > span.start_s) {
      span = free_span;
      accepted_count = 0;
    }
    span.end_s = min_double(span.end_s, free_span.end_s);
  }
  return span;
}

static void reserve_link(LinkPlanner *planner, Job *job, LinkSchedule *link, Span span,
                         LinkReservation **reservations) {
  if (span.end_s <= span.start_s) return;
  schedule_reserve_span(planner->schedules, &link->schedule, span);
  LinkReservation *reservation = NEW(job_get_arena(planner->sim, job), LinkReservation, 1);
  *reservation = (LinkReservation){link, span, *reservations};
  *reservations = reservation;
}

double link_planner_add_transfer(LinkPlanner *planner, const Task *task, const TransferRequest *request,
                                 LinkReservation **reservations) {
  list_link_uses(planner, task, request);
  double duration_s = request->bits / request->path.rate_bps;
  Span common_span = find_common_span(planner, request->ready_s, duration_s);
  double sent_s = common_span.end_s;
  planner->bottlenecks.count = 0;
  for (const LinkUse *use = planner->uses.items; use < planner->uses.items + planner->uses.count; use++) {
    Span span = use->is_bottleneck ? common_span : find_link_span(use, common_span.start_s, use->duration_s);
    use->link->series_end_s = span.end_s;
    sent_s = max_double(sent_s, span.end_s);
    if (!reservations) continue;
    reserve_link(planner, task->job, use->link, span, reservations);
    if (use->is_bottleneck) LIST_PUSH(planner->arena, planner->bottlenecks, use->queue);
  }
  if (reservations)
    sim_plan_transfer(planner->sim, task,
                      (TransferReservation){request->from, request->to, request->bits, common_span.start_s, duration_s,
                                            planner->bottlenecks.items, planner->bottlenecks.count});
  return sent_s + request->path.latency_s;
}

void link_planner_release(LinkPlanner *planner, const LinkReservation *reservations, double now_s) {
  for (; reservations; reservations = reservations->next)
    schedule_release_span(planner->schedules, &reservations->link->schedule, reservations->span, now_s);
}

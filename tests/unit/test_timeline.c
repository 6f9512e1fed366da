#include "sim/core/random.h"
#include "sim/policy/planner/timeline.h"
#include "tests/unit/support/check.h"

constexpr int HORIZON_S = 4000;

// The same timeline, second by second.
typedef struct {
  int busy[HORIZON_S], cores;
} DiscreteTimeline;

static Span scan_for_gap(const DiscreteTimeline *reference, int from, int length) {
  for (int start = from, end = from;; end++) {
    if (end == HORIZON_S) return (Span){start, INFINITY};
    if (reference->busy[end] < reference->cores) continue;
    if (end - start >= length) return (Span){start, end};
    start = end + 1;
  }
}

static void add_busy_cores(DiscreteTimeline *reference, Span span, int cores) {
  for (int second = (int)span.start_s; second < span.end_s; second++) reference->busy[second] += cores;
}

static void run_random_operations(TimelineStore *store, const gsl_rng *random, int cores) {
  Timeline timeline = {.cores = cores};
  DiscreteTimeline reference = {.cores = cores};
  Span reserved[300];
  int count = 0, now = 0;
  for (int step = 0; step < COUNT_OF(reserved); step++) {
    int from = now + (int)gsl_rng_uniform_int(random, 60), length = 1 + (int)gsl_rng_uniform_int(random, 8);
    Span gap = timeline_find_gap(&timeline, from, length - 0.5), expected = scan_for_gap(&reference, from, length);
    assert_near(gap.start_s, expected.start_s, 0);
    assert_near(gap.end_s, expected.end_s, 0);
    reserved[count] = (Span){gap.start_s, gap.start_s + length};
    timeline_reserve_span(store, &timeline, reserved[count]);
    add_busy_cores(&reference, reserved[count++], 1);
    if (gsl_rng_uniform(random) < 0.2) {
      Span *span = &reserved[gsl_rng_uniform_int(random, count)];
      timeline_release_span(store, &timeline, *span);
      add_busy_cores(&reference, *span, -1);
      *span = reserved[--count];
    }
    if (gsl_rng_uniform(random) < 0.1)
      timeline_discard_before(store, &timeline, now += (int)gsl_rng_uniform_int(random, 15));
  }
  int reserved_s = 0;
  for (int second = now; second < HORIZON_S; second++) reserved_s += reference.busy[second];
  assert_near(timeline.reserved_s, reserved_s, 0);
}

static void test_timeline_matches_discrete_reference(void **) {
  TimelineStore store = {.arena = arena_create(nullptr)};
  Random random;
  random_seed(&random, 1);
  for (int round = 0; round < 120; round++) run_random_operations(&store, &random.gsl, 1 + round % 6);
  arena_destroy(store.arena);
}

int main() {
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_timeline_matches_discrete_reference)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

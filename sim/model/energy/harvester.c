#include "sim/model/energy/harvester.h"

#include <math.h>

static double get_point_time_s(const TimeSeries *trace, int64_t step) {
  int64_t cycle = step / trace->count;
  if (cycle && trace->period_s == 0) return INFINITY;
  return (double)cycle * trace->period_s + trace->points[step % trace->count].time_s;
}

void harvester_advance(Harvester *harvester) {
  const Harvest *spec = harvester->spec;
  int64_t step = harvester->step_count++;
  if (spec->trace.count) {
    harvester->power_w = spec->trace.points[step % spec->trace.count].value;
    harvester->next_change_s = fmax(harvester->next_change_s, get_point_time_s(&spec->trace, step + 1));
    return;
  }
  harvester->power_w = distribution_draw(&spec->power_w, &harvester->random);
  harvester->next_change_s =
      spec->power_w.kind == DISTRIBUTION_CONSTANT ? INFINITY : (double)(step + 1) * spec->interval_s;
}

void harvester_begin_episode(Harvester *harvester, const Scenario *scenario, int32_t device, EpisodeSeed episode_seed) {
  *harvester = (Harvester){.spec = &get_node_group(scenario, device)->harvest};
  random_seed(&harvester->random, derive_stream_seed(episode_seed, STREAM_HARVEST, device - scenario->server_count));
  harvester_advance(harvester);
}

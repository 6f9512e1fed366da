// The power that charges a device's battery.
#include "sim/scenario/formats/keys.h"
#include "sim/scenario/formats/time_series.h"
#include "sim/scenario/reading.h"

static const Key HARVEST_TRACE_KEYS[] = {COLUMN_KEYS("power", SeriesOptions, value,
                                                     "The column of powers; by default `power`",
                                                     "Their unit, unless the header or the cells give it"),
                                         {0}};

const Section HARVEST_TRACE_SECTION = {"a trace of harvested power",
                                       "`harvest_power` with `trace`",
                                       {SERIES_KEYS, HARVEST_TRACE_KEYS, TABLE_KEYS, TIME_KEYS}};

void read_harvest(Reader *reader, const Value *map, NodeGroup *group) {
  if (group->battery_j == 0) {
    reject_unused_key(map, "battery_initial", "without `battery`");
    reject_unused_key(map, "harvest_power", "without `battery`");
  }
  const Value *value = map_find(map, "harvest_power");
  if (!value || value->kind != VALUE_MAP || map_find(value, "trace"))
    reject_unused_key(map, "harvest_interval", "unless `harvest_power` is a distribution");
  if (!value) {
    reject_unused_key(map, "restart_level", "without `harvest_power`");
    return;
  }
  group->harvest.is_given = true;
  if (group->harvest.interval_s == 0)
    group->harvest.interval_s = reader->scenario->slot_s > 0 ? reader->scenario->slot_s : 1;
  if (value->kind != VALUE_MAP || !map_find(value, "trace")) {
    group->harvest.power_w = read_distribution(reader, section_find_key(&DEVICE_SECTION, "harvest_power"), value);
    return;
  }
  const Column column = {
      .key = "power", .names = STRING_LIST("power", "harvest power", "harvest"), .dimension = DIMENSION_POWER};
  group->harvest.trace = read_time_series(reader, &HARVEST_TRACE_SECTION, value, &column);
}

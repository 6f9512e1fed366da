#include "sim/scenario/read_radio_access.h"

#include "sim/core/map.h"
#include "sim/scenario/radio_channels.h"

#include <assert.h>
#include <math.h>

const Key RADIO_ACCESS_KEYS[] = {
    KEY_AT("transmit_queue", KEY_CHOICE, LinkSpec, transmit_queue,
           "A device sends all its uploads at once, or one at a time in order", .default_value = "none",
           CHOICES("none", "fifo")),
    KEY_AT("access", KEY_CHOICE, LinkSpec, channel.access,
           "Uploads divide the airtime, or the band. `ofdma` and the keys below need `bandwidth`",
           .default_value = "tdma", CHOICES("tdma", "ofdma")),
    KEY_AT("channel", KEY_COUNT, LinkSpec, channel.number,
           "An integer. Cells with the same one interfere; by default a cell has its own spectrum"),
    KEY_AT(
        "frequency_reuse", KEY_COUNT, LinkSpec, channel.frequency_reuse,
        "In place of `channel`: spreads the channels from 1 to this number over the group, so that neighbours differ",
        .minimum = 1, .maximum = 1000),
    KEY_AT("interference", KEY_CHOICE, LinkSpec, channel.interference,
           "A station interferes while it has a download to send, or always", .default_value = "active",
           CHOICES("active", "full_buffer")),
    NUMBER_KEY("interference_tolerance", LinkSpec, channel.interference_tolerance, NONE,
               "The relative change of noise plus interference that leaves a rate unchanged. 0 is exact, and is the "
               "default up to 100 cells on a channel; above that it is 5%",
               .maximum = 0.5),
    {0},
};

static void read_fading(const Value *value, Channel *channel) {
  static const char *const names[] = {"none", "rayleigh", nullptr};
  static const Key k_factor = {.name = "rician", .maximum = 1e9};
  if (!value) return;
  if (value->kind != VALUE_MAP && !(value->kind == VALUE_SCALAR && is_same_word(value->text, "rician"))) {
    channel->fading = read_choice("fading", names, value) ? FADING_RAYLEIGH : FADING_NONE;
    return;
  }
  if (value->kind != VALUE_MAP || value->count != 1 || !map_find(value, "rician"))
    raise_input_error(
        value->location,
        "fading must be `none`, `rayleigh` or `{rician: K}`; give the linear K-factor, as in `{rician: 4}`");
  channel->fading = FADING_RICIAN;
  channel->rician_k = read_number(&k_factor, map_find(value, "rician"));
}

void read_radio_access(const Value *map, LinkSpec *radio) {
  Channel *channel = &radio->channel;
  read_fading(map_find(map, "fading"), channel);
  if (!map_find(map, "interference_tolerance")) channel->interference_tolerance = -1;
  if (map_find(map, "channel"))
    reject_unused_key(map, "frequency_reuse", "beside `channel`");
  else
    channel->number = NO_CHANNEL;
  const char *key = map_find(map, "channel")          ? "channel"
                    : channel->frequency_reuse        ? "frequency_reuse"
                    : channel->access == ACCESS_OFDMA ? "access"
                                                      : nullptr;
  if (key && !channel->bandwidth_hz)
    raise_input_error(map_find(map, key)->location,
                      "`%s: %.60s` needs a rate that follows the signal; give the radio a `bandwidth`, as in "
                      "`bandwidth: 20 MHz`, and the cells `positions`",
                      key, map_find(map, key)->text);
  if (has_channel_number(channel)) return;
  reject_unused_key(map, "interference", "without `channel` or `frequency_reuse`");
  reject_unused_key(map, "interference_tolerance", "without `channel` or `frequency_reuse`");
}

typedef struct {
  const LinkSpec *first_radio;
  int32_t cell_count;
} ChannelUse;

static void add_channel_user(ChannelUse *use, int32_t number, const LinkSpec *radio) {
  assert(use->first_radio && radio);
  const Channel *first = &use->first_radio->channel, *channel = &radio->channel;
  const char *key = first->interference != channel->interference                       ? "interference"
                    : first->interference_tolerance != channel->interference_tolerance ? "interference_tolerance"
                                                                                       : nullptr;
  if (key)
    raise_input_error(radio->location,
                      "`%s` differs from that of the radio on line %d, which also uses channel %d; give both the same "
                      "value",
                      key, use->first_radio->location.line, number);
  if (++use->cell_count > MAX_EXACT_CHANNEL_CELLS && channel->interference_tolerance == 0)
    raise_input_error(
        radio->location,
        "`interference_tolerance: 0` allows at most %d cells on channel %d; remove it, or use fewer cells",
        MAX_EXACT_CHANNEL_CELLS, number);
}

static void check_channels(Reader *reader) {
  const Scenario *scenario = reader->scenario;
  for (int32_t cell = 0, count = 0; cell < scenario->cell_count; cell++) {
    const LinkSpec *radio = scenario->cells[cell].radio;
    if (radio && has_channel_number(&radio->channel) && ++count > MAX_CELLS_WITH_CHANNEL)
      raise_input_error(radio->location,
                        "more than %d cells have `channel` or `frequency_reuse`, which is the limit; lower a count",
                        MAX_CELLS_WITH_CHANNEL);
  }
  const int32_t *numbers = assign_radio_channels(reader->scratch, scenario);
  Map uses = {};
  for (int32_t cell = 0; numbers && cell < scenario->cell_count; cell++) {
    if (numbers[cell] == NO_CHANNEL) continue;
    ChannelUse *use = map_get(&uses, numbers[cell]);
    if (!use) {
      use = NEW(reader->scratch, ChannelUse, 1);
      use->first_radio = scenario->cells[cell].radio;
      map_put(reader->scratch, &uses, numbers[cell], use);
    }
    add_channel_user(use, numbers[cell], scenario->cells[cell].radio);
  }
}

// The highest default `transmit_power` of the radios that have a bandwidth; 0 if there are none.
static double get_max_radio_power_w(const Scenario *scenario, int32_t first_cell, int32_t end_cell) {
  double power_w = 0;
  for (const CellSpec *cell = &scenario->cells[first_cell]; cell < &scenario->cells[end_cell]; cell++)
    if (cell->radio && cell->radio->channel.bandwidth_hz > 0)
      power_w = fmax(power_w, cell->radio->channel.transmit_power_w);
  return power_w;
}

// The highest power at which `device` can transmit; 0 if it reaches no radio that has a bandwidth.
static double get_max_device_power_w(const Scenario *scenario, int32_t device, double roaming_power_w) {
  int32_t cell = scenario->nodes[device].cell;
  double radio_power_w = cell == NO_CELL ? roaming_power_w : get_max_radio_power_w(scenario, cell, cell + 1);
  double own_power_w = get_node_group(scenario, device)->transmit_power_w;
  return radio_power_w > 0 && own_power_w > 0 ? own_power_w : radio_power_w;
}

static void check_device_powers(const Scenario *scenario, double roaming_power_w) {
  for (int32_t device = scenario->server_count; device < scenario->node_count; device++) {
    const NodeGroup *group = get_node_group(scenario, device);
    if (group->transmit_power_w > 0 && get_max_device_power_w(scenario, device, roaming_power_w) == 0)
      raise_input_error(group->location, "transmit_power has no effect unless the devices' radio has a `bandwidth`; "
                                         "remove it, or give the radio one");
  }
}

static void check_task_allocation(const Workload *workload, const Graph *graph, const TaskSpec *task,
                                  double max_power_w) {
  InputLocation location = {graph->file, task->line};
  Allocation allocation = task->allocation;
  if (allocation.bandwidth_share > 0 && workload->sources[0] == CONTROLLER)
    raise_input_error(location,
                      "bandwidth_share has no effect on the controller's jobs, which use no radio; remove it");
  if (allocation.transmit_power_w > 0 && isinf(max_power_w))
    raise_input_error(location, "transmit_power has no effect unless the radio of a source has a `bandwidth`; remove "
                                "it, or give the radio one");
  if (allocation.transmit_power_w > max_power_w * (1 + 1e-9))
    raise_input_error(location,
                      "transmit_power is %g W, but a source transmits at most %g W; lower it, or raise the "
                      "`transmit_power` of the devices or their radio",
                      allocation.transmit_power_w, max_power_w);
}

static void check_task_allocations(const Scenario *scenario, const Workload *workload, double roaming_power_w) {
  double max_power_w = INFINITY;
  for (int32_t i = 0; i < workload->source_count && roaming_power_w > 0 && workload->sources[0] != CONTROLLER; i++) {
    double power_w = get_max_device_power_w(scenario, workload->sources[i], roaming_power_w);
    if (power_w > 0) max_power_w = fmin(max_power_w, power_w);
  }
  for (const Graph *graph = workload->graphs; graph < workload->graphs + workload->graph_count; graph++)
    for (int32_t i = 0; i < graph->task_count; i++)
      check_task_allocation(workload, graph, &graph->tasks[i], max_power_w);
}

void check_radio_access(Reader *reader) {
  const Scenario *scenario = reader->scenario;
  double roaming_power_w = get_max_radio_power_w(scenario, 0, scenario->cell_count);
  check_channels(reader);
  check_device_powers(scenario, roaming_power_w);
  for (int32_t i = 0; i < scenario->workload_count; i++)
    check_task_allocations(scenario, &scenario->workloads[i], roaming_power_w);
}

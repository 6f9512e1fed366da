// The parameters of radios and wired links.
#include "sim/scenario/read_planning.h"
#include "sim/scenario/read_radio_access.h"
#include "sim/scenario/reading.h"

#include <math.h>

constexpr double SPEED_OF_LIGHT_MPS = 299792458;
constexpr double THERMAL_NOISE_DBM_PER_HZ = -174;
// Gives a fixed-rate radio, which has no bandwidth, a defined noise power.
constexpr double NOMINAL_BANDWIDTH_HZ = 20e6;

typedef struct {
  LinkSpec link;
  double noise_figure_db, frequency_hz;
} LinkEntry;

const Key LINK_KEYS[] = {
    CUSTOM_KEY("rate",
               "A data rate, `unlimited` or `{trace: FILE}`. Required, except in `topology`, and beside a radio's "
               "`bandwidth`, where it is a cap",
               .dimension = DIMENSION_RATE, .positive = true, .unlimited = true),
    NUMBER_KEY("latency", LinkEntry, link.latency_s, TIME, "The one-way propagation delay", .default_value = "0 s"),
    KEY_AT("sharing", KEY_CHOICE, LinkEntry, link.sharing,
           "Transfers get max-min fair rates, each gets the full rate or, on a radio only, each device does",
           .default_value = "fair", CHOICES("fair", "none", "per_device")),
    NUMBER_KEY("energy", LinkEntry, link.energy_j_per_bit, ENERGY_PER_BIT,
               "The energy for each bit transferred in either direction", .default_value = "0 nJ/bit"),
    NUMBER_KEY("packet_loss", LinkEntry, link.packet_loss, NONE,
               "The probability that a packet is lost; on the flow model it limits each transfer's rate",
               .default_value = "0", .maximum = 0.5),
    {0},
};

const Key DOWN_KEYS[] = {
    CUSTOM_KEY("down_rate", "The rate toward the device, or toward the first end of one of `links`; by default `rate`",
               .dimension = DIMENSION_RATE, .positive = true, .unlimited = true),
    {0},
};

static const Key RADIO_KEYS[] = {
    KEY_AT("technology", KEY_CHOICE, LinkEntry, link.technology,
           "On ns-3: one shared link of this rate, or ns-3's own stack", .default_value = "link",
           CHOICES("link", "wifi", "lte")),
    {0},
};

static const Key CHANNEL_KEYS[] = {
    NUMBER_KEY("bandwidth", LinkEntry, link.channel.bandwidth_hz, SPEED,
               "Gives each device the Shannon capacity at its distance. This key and those below need `positions`",
               .minimum = 1, .maximum = 1e12),
    NUMBER_KEY("transmit_power", LinkEntry, link.channel.transmit_power_w, POWER, "The device's transmit power",
               .default_value = "23 dBm", .positive = true),
    NUMBER_KEY("station_power", LinkEntry, link.channel.station_power_w, POWER, "The station's transmit power",
               .default_value = "30 dBm", .positive = true),
    NUMBER_KEY("noise", LinkEntry, link.channel.noise_w, POWER,
               "The noise power over the whole bandwidth, in place of `noise_figure`", .positive = true),
    NUMBER_KEY("noise_figure", LinkEntry, noise_figure_db, DECIBELS, "Noise above the thermal floor of -174 dBm/Hz",
               .default_value = "7 dB"),
    NUMBER_KEY("frequency", LinkEntry, frequency_hz, SPEED,
               "The carrier frequency, which gives the free-space loss at 1 m", .default_value = "2.4 GHz",
               .minimum = 1e6, .maximum = 1e15),
    NUMBER_KEY("reference_loss", LinkEntry, link.channel.reference_loss_db, DECIBELS,
               "The loss at 1 m, in place of `frequency`"),
    NUMBER_KEY("path_loss_exponent", LinkEntry, link.channel.path_loss_exponent, NONE,
               "The loss grows by ten times this many dB with each tenfold distance", .default_value = "3",
               .minimum = 0.1, .maximum = 10),
    NUMBER_KEY("shadowing", LinkEntry, link.channel.shadowing_db, DECIBELS,
               "The standard deviation of log-normal shadowing", .default_value = "0 dB", .maximum = 50),
    CUSTOM_KEY("fading",
               "`none`, `rayleigh`, or `{rician: K}` with a linear K-factor. It is sampled at each handover `interval`",
               .default_value = "none"),
    NUMBER_KEY("range", LinkEntry, link.channel.range_m, LENGTH, "The maximum distance at which a device can attach",
               .default_value = "unlimited", .positive = true, .unlimited = true),
    {0},
};

const Section UPLINK_SECTION = {"an uplink", "`cells.N.uplink`", {LINK_KEYS, DOWN_KEYS, LINK_TARIFF_KEYS}};
const Section RADIO_SECTION = {"a radio",
                               "`cells.N.radio`",
                               {LINK_KEYS, DOWN_KEYS, LINK_TARIFF_KEYS, RADIO_KEYS, CHANNEL_KEYS, RADIO_ACCESS_KEYS}};
const Section RATE_TRACE_SECTION = {
    "a rate trace", "a link's `rate` or `down_rate`", {SERIES_KEYS, LINK_RATE_KEYS, TABLE_KEYS, TIME_KEYS}};

static void read_rate(Reader *reader, const Key *key, const Value *value, LinkSpec *link, Direction direction) {
  link->rate_location[direction] = value ? value->location : link->location;
  if (!value || value->kind != VALUE_MAP) {
    link->rate_bps[direction] = value ? read_number(key, value) : INFINITY;
    return;
  }
  if (link->channel.bandwidth_hz)
    raise_input_error(value->location, "a trace and `bandwidth` would both set the %s; keep one", key->name);
  const Column column = {
      .key = "rate", .names = STRING_LIST("rate", "bit rate", "throughput", "bandwidth"), .dimension = DIMENSION_RATE};
  link->trace[direction] = read_time_series(reader, &RATE_TRACE_SECTION, value, &column);
  link->rate_bps[direction] = link->trace[direction].max_value;
  if (link->rate_bps[direction] == 0)
    raise_input_error(value->location, "no rate is above 0 in %.200s, so nothing could be sent; check `rate_column`",
                      map_find(value, "trace")->text);
}

static LinkEntry *read_link(Reader *reader, const Section *section, const Value *map) {
  LinkEntry *entry = NEW(reader->arena, LinkEntry, 1);
  LinkSpec *link = &entry->link;
  read_section(reader, section, map, entry);
  const Value *rate = map_find(map, "rate"), *down_rate = map_find(map, "down_rate"),
              *sharing = map_find(map, "sharing");
  read_link_tariff(reader, map, link);
  link->location = map->location;
  link->sharing_location = sharing ? sharing->location : map->location;
  if (link->sharing == LINK_PER_DEVICE && section != &RADIO_SECTION)
    raise_input_error(link->sharing_location,
                      "`sharing: per_device` applies to a radio only; write `fair` or `none` for %s", section->name);
  if (!rate && !link->channel.bandwidth_hz && section != &TOPOLOGY_SECTION)
    raise_input_error(map->location, "%s needs `rate`; add it, as in `rate: 100 Mbps`", section->name);
  read_rate(reader, section_find_key(section, "rate"), rate, link, UP);
  read_rate(reader, section_find_key(section, down_rate ? "down_rate" : "rate"), down_rate ? down_rate : rate, link,
            DOWN);
  return entry;
}

const LinkSpec *read_wired_link(Reader *reader, const Section *section, const Value *map) {
  return &read_link(reader, section, map)->link;
}

const LinkSpec *read_uplink(Reader *reader, const Value *map) {
  return map ? &read_link(reader, &UPLINK_SECTION, map)->link : nullptr;
}

const LinkSpec *read_radio(Reader *reader, const Value *map, bool has_positions) {
  if (!map) return nullptr;
  for (const Key *key = CHANNEL_KEYS; key->name && !has_positions; key++)
    reject_unused_key(map, key->name, "unless cells have `positions`");
  LinkEntry *entry = read_link(reader, &RADIO_SECTION, map);
  Channel *channel = &entry->link.channel;
  read_radio_access(map, &entry->link);
  if (!channel->bandwidth_hz) {
    reject_unused_key(map, "noise", "without `bandwidth`");
    reject_unused_key(map, "noise_figure", "without `bandwidth`");
  }
  if (map_find(map, "noise"))
    reject_unused_key(map, "noise_figure", "beside `noise`");
  else
    channel->noise_w = pow(10, (THERMAL_NOISE_DBM_PER_HZ + entry->noise_figure_db) / 10) / 1e3 *
                       (channel->bandwidth_hz ? channel->bandwidth_hz : NOMINAL_BANDWIDTH_HZ);
  if (map_find(map, "reference_loss"))
    reject_unused_key(map, "frequency", "beside `reference_loss`");
  else
    channel->reference_loss_db = 20 * log10(4 * M_PI * entry->frequency_hz / SPEED_OF_LIGHT_MPS);
  return &entry->link;
}

#include "sim/model/radio/interference.h"

#include "sim/core/map.h"
#include "sim/model/radio/channel.h"
#include "sim/model/radio/gain_table.h"

#include <assert.h>
#include <gsl/gsl_sort_double.h>
#include <stdlib.h>

constexpr int32_t NEIGHBOUR_COUNT = 36; // three rings of a hexagonal grid
// All sums are renewed when the number of active cells has changed by this fraction, and at the latest when renewing
// them costs this many terms for each change since the last time.
constexpr double MAX_ACTIVITY_DRIFT = 0.1;
constexpr int64_t RENEWAL_TERMS_PER_CHANGE = 32;
// A sum that falls below this fraction of its previous value has lost too many digits, and is renewed.
constexpr double MIN_REMAINING_FRACTION = 1e-4;

// An uploading device, or a transmitting station.
typedef struct {
  Point position;
  double power_w;
  int32_t cell;
  int32_t *index; // its owner's record of its index in the list
} Source;

// One direction of a channel.
typedef struct {
  LIST(Source) sources;
  int64_t version; // changes with the sources; never 0
  int32_t active_cell_count, receiver_count;
  int32_t renewed_cell_count; // `active_cell_count` at the last renewal
  int64_t change_count;       // since then
  bool needs_renewal;
} Band;

typedef struct {
  Band bands[2]; // by Direction
  LIST(int32_t) cells;
  int32_t neighbour_count;
  double tolerance;
  bool is_full_buffer;
  const GainTable *common_table; // NULL unless every cell has this table, and it has no shadowing
} SharedChannel;

typedef struct {
  Point position;
  double reference_gain;
  const GainTable *table; // NULL on a channel that is exact
  Connection *connections[2];
  Receiver receiver;
  double noise_w;
  SharedChannel *channel;
  int32_t connection_counts[2];
  int32_t source_index;  // -1 unless the station transmits
  int32_t *neighbours;   // found on first use
  double *uplink_sums_w; // by neighbour: the power that it receives from all uploading devices of this cell
} Station;

typedef struct {
  Point position;
  int32_t cell;
  int64_t version;
  double interference_w;
} CachedSum;

// The receiver of a downlink connection or, if that is NULL, of a station.
typedef struct {
  Connection *connection;
  int32_t cell;
} ReceiverId;

struct Interference {
  Arena *arena;
  const Radio *radio;
  Station *stations;         // by cell
  double *source_weights[2]; // by Direction and cell: the factor of its sources' power
  CachedSum *cached_sums[2]; // UP by cell, DOWN by device
  LIST(SharedChannel *) channels;
  LIST(const GainTable *) tables;
  LIST(ReceiverId) pending_receivers;
  LIST(Connection *) new_uplinks;
  LIST(SharedChannel *) channels_to_renew;
};

// Creation

static const Channel *get_cell_channel(const Interference *interference, int32_t cell) {
  return &interference->radio->scenario->cells[cell].radio->channel;
}

static const GainTable *get_or_create_table(Interference *interference, const Channel *channel) {
  for (int32_t i = 0; i < interference->tables.count; i++) {
    const GainTable *table = interference->tables.items[i];
    if (table->path_loss_exponent == channel->path_loss_exponent && table->shadowing_db == channel->shadowing_db)
      return table;
  }
  const GainTable *table = gain_table_create(interference->arena, channel);
  LIST_PUSH(interference->arena, interference->tables, table);
  return table;
}

static void create_stations(Interference *interference, SharedChannel *shared) {
  const Channel *first = get_cell_channel(interference, shared->cells.items[0]);
  int32_t other_count = shared->cells.count - 1;
  shared->tolerance = get_interference_tolerance(first, shared->cells.count);
  shared->is_full_buffer = first->interference == INTERFERENCE_FULL_BUFFER;
  shared->neighbour_count = shared->tolerance > 0 && other_count > NEIGHBOUR_COUNT ? NEIGHBOUR_COUNT : other_count;
  if (shared->tolerance > 0 && first->shadowing_db == 0)
    shared->common_table = get_or_create_table(interference, first);
  for (int32_t i = 0; i < shared->cells.count; i++) {
    int32_t cell = shared->cells.items[i];
    const Channel *channel = get_cell_channel(interference, cell);
    Station *station = &interference->stations[cell];
    *station = (Station){.position = interference->radio->scenario->cells[cell].position,
                         .reference_gain = channel_compute_linear_gain(channel, 0),
                         .table = shared->tolerance > 0 ? get_or_create_table(interference, channel) : nullptr,
                         .noise_w = channel->noise_w,
                         .channel = shared,
                         .source_index = -1};
    interference->source_weights[DOWN][cell] = station->reference_gain;
    if (station->table != shared->common_table) shared->common_table = nullptr;
  }
}

static Interference *create_interference(Arena *parent_arena, const Radio *radio) {
  const Scenario *scenario = radio->scenario;
  Arena *arena = arena_create(parent_arena);
  const int32_t *cell_channels = assign_radio_channels(arena, scenario);
  Interference *interference = NEW(arena, Interference, 1);
  *interference = (Interference){
      .arena = arena,
      .radio = radio,
      .stations = NEW(arena, Station, scenario->cell_count),
      .source_weights = {NEW(arena, double, scenario->cell_count), NEW(arena, double, scenario->cell_count)},
      .cached_sums = {[UP] = NEW(arena, CachedSum, scenario->cell_count),
                      [DOWN] = NEW(arena, CachedSum, radio->device_count)}};
  Map channels_by_number = {};
  for (int32_t cell = 0; cell_channels && cell < scenario->cell_count; cell++) {
    int32_t number = cell_channels[cell];
    interference->stations[cell].position = scenario->cells[cell].position;
    if (number == NO_CHANNEL) continue;
    SharedChannel *shared = map_get(&channels_by_number, number);
    if (!shared) map_put(arena, &channels_by_number, number, shared = NEW(arena, SharedChannel, 1));
    LIST_PUSH(arena, shared->cells, cell);
    if (shared->cells.count == 2) LIST_PUSH(arena, interference->channels, shared);
  }
  for (int32_t i = 0; i < interference->channels.count; i++)
    create_stations(interference, interference->channels.items[i]);
  return interference;
}

bool interference_affects_cell(const Interference *interference, int32_t cell) {
  return interference && interference->stations[cell].channel;
}

static void find_neighbours(Interference *interference, int32_t cell) {
  Station *station = &interference->stations[cell];
  const SharedChannel *shared = station->channel;
  int32_t count = shared->neighbour_count;
  station->neighbours = NEW(interference->arena, int32_t, count);
  station->uplink_sums_w = NEW(interference->arena, double, count);
  double *distances_m2 = NEW(interference->arena, double, shared->cells.count);
  size_t *nearest = NEW(interference->arena, size_t, count);
  for (int32_t i = 0; i < shared->cells.count; i++) {
    int32_t other = shared->cells.items[i];
    distances_m2[i] = other == cell
                          ? INFINITY
                          : compute_squared_distance_m2(station->position, interference->stations[other].position);
  }
  gsl_sort_smallest_index(nearest, count, distances_m2, 1, shared->cells.count);
  for (int32_t i = 0; i < count; i++) station->neighbours[i] = shared->cells.items[nearest[i]];
  arena_free(nearest);
  arena_free(distances_m2);
}

// Sums

// Path loss and shadowing between the station of `cell` and a device, relative to the reference distance.
static inline double compute_gain(const Interference *interference, int32_t cell, Point device) {
  const Station *station = &interference->stations[cell];
  const Coverage *coverage = interference->radio->coverage;
  if (!station->table) return exp(coverage_compute_gain(coverage, cell, device));
  double gain = gain_table_get_path_gain(station->table, station->position, device);
  if (!station->table->shadowing_gains) return gain;
  return gain * gain_table_get_shadowing_gain(station->table, coverage_hash_shadowing(coverage, cell, device));
}

// The power at `position` from the sources of all cells but `cell`.
static double sum_sources_w(Interference *interference, int32_t cell, Direction direction, Point position) {
  const Station *station = &interference->stations[cell];
  const Band *band = &station->channel->bands[direction];
  const GainTable *common_table = station->channel->common_table;
  double *weights = interference->source_weights[direction];
  double own_weight = weights[cell], sum_w = 0;
  weights[cell] = 0;
  for (int32_t i = 0; i < band->sources.count; i++) {
    const Source *source = &band->sources.items[i];
    double gain = common_table      ? gain_table_get_path_gain(common_table, source->position, position)
                  : direction == UP ? compute_gain(interference, cell, source->position)
                                    : compute_gain(interference, source->cell, position);
    sum_w += weights[source->cell] * source->power_w * gain;
  }
  weights[cell] = own_weight;
  return direction == UP ? sum_w * station->reference_gain : sum_w;
}

// `position` is that of `device`. Both are ignored on the uplink, where the station receives.
static double get_sum_w(Interference *interference, int32_t cell, Direction direction, int32_t device, Point position) {
  const Station *station = &interference->stations[cell];
  if (direction == UP) position = station->position;
  CachedSum *cached = &interference->cached_sums[direction][direction == UP ? cell : device];
  int64_t version = station->channel->bands[direction].version;
  if (cached->version != version || cached->cell != cell || !are_points_equal(cached->position, position))
    *cached = (CachedSum){position, cell, version, sum_sources_w(interference, cell, direction, position)};
  return cached->interference_w;
}

double interference_get_current_w(Interference *interference, Device *device, Direction direction) {
  return get_sum_w(interference, device->cell, direction, (int32_t)(device - interference->radio->devices),
                   radio_get_position(interference->radio, device));
}

// Receivers

static Receiver *get_receiver(const Interference *interference, ReceiverId id) {
  return id.connection ? &id.connection->receiver : &interference->stations[id.cell].receiver;
}

static void mark_pending(Interference *interference, ReceiverId id) {
  Receiver *receiver = get_receiver(interference, id);
  if (receiver->is_pending) return;
  receiver->is_pending = true;
  LIST_PUSH(interference->arena, interference->pending_receivers, id);
}

static void request_evaluation(Interference *interference, ReceiverId id) {
  get_receiver(interference, id)->needs_evaluation = true;
  mark_pending(interference, id);
}

static void start_receiver(Interference *interference, ReceiverId id) {
  Receiver *receiver = get_receiver(interference, id);
  *receiver = (Receiver){.tolerance_w = -1, .is_pending = receiver->is_pending};
  request_evaluation(interference, id);
}

static inline void add_to_receiver(Interference *interference, ReceiverId id, double change_w) {
  Receiver *receiver = get_receiver(interference, id);
  double previous_w = receiver->current_w;
  receiver->current_w += change_w;
  if (receiver->current_w < MIN_REMAINING_FRACTION * previous_w)
    request_evaluation(interference, id);
  else if (fabs(receiver->current_w - receiver->reported_w) > receiver->tolerance_w)
    mark_pending(interference, id);
}

// Sources

static void request_renewal(Interference *interference, SharedChannel *shared, Band *band) {
  if (!shared->bands[UP].needs_renewal && !shared->bands[DOWN].needs_renewal)
    LIST_PUSH(interference->arena, interference->channels_to_renew, shared);
  band->needs_renewal = true;
}

static void record_source_change(Interference *interference, SharedChannel *shared, Band *band) {
  band->version++;
  if (shared->neighbour_count == shared->cells.count - 1) return;
  if (abs(band->active_cell_count - band->renewed_cell_count) > MAX_ACTIVITY_DRIFT * band->renewed_cell_count ||
      ++band->change_count * RENEWAL_TERMS_PER_CHANGE > (int64_t)band->receiver_count * band->sources.count)
    request_renewal(interference, shared, band);
}

static void add_source(Interference *interference, Band *band, Source source) {
  *source.index = band->sources.count;
  LIST_PUSH(interference->arena, band->sources, source);
}

static void remove_source(Band *band, int32_t *index) {
  assert(band->sources.items[*index].index == index);
  Source *source = &band->sources.items[*index];
  *source = band->sources.items[--band->sources.count];
  *source->index = *index;
  *index = -1;
}

// Returns false if the station is in that state already.
static bool set_station_source(Interference *interference, int32_t cell, bool transmits) {
  Station *station = &interference->stations[cell];
  Band *band = &station->channel->bands[DOWN];
  if (transmits == (station->source_index >= 0)) return false;
  if (transmits)
    add_source(interference, band,
               (Source){station->position, get_cell_channel(interference, cell)->station_power_w, cell,
                        &station->source_index});
  else
    remove_source(band, &station->source_index);
  return true;
}

// `sign` is 1 when the station starts to transmit, and -1 when it stops.
static void update_downlink_source(Interference *interference, int32_t cell, int sign) {
  const Station *station = &interference->stations[cell];
  set_station_source(interference, cell, sign > 0);
  double power_w = sign * get_cell_channel(interference, cell)->station_power_w * station->reference_gain;
  for (int32_t i = 0; i < station->channel->neighbour_count; i++)
    for (Connection *other = interference->stations[station->neighbours[i]].connections[DOWN]; other;
         other = other->next)
      add_to_receiver(interference, (ReceiverId){other, other->cell},
                      power_w * compute_gain(interference, cell, other->position));
  record_source_change(interference, station->channel, &station->channel->bands[DOWN]);
}

// `sign` is 1 after `connection` was added to its cell, and -1 after it was removed.
static void update_uplink_source(Interference *interference, Connection *connection, int sign) {
  const Station *station = &interference->stations[connection->cell];
  Band *band = &station->channel->bands[UP];
  if (sign > 0)
    add_source(interference, band,
               (Source){connection->position, connection->power_w, connection->cell, &connection->source_index});
  else
    remove_source(band, &connection->source_index);
  int32_t count = station->connection_counts[UP];
  double old_weight = interference->source_weights[UP][connection->cell], weight = count ? 1.0 / count : 0;
  interference->source_weights[UP][connection->cell] = weight;
  for (int32_t i = 0; i < station->channel->neighbour_count; i++) {
    int32_t cell = station->neighbours[i];
    const Station *other = &interference->stations[cell];
    double old_sum_w = station->uplink_sums_w[i], sum_w = 0;
    if (count)
      sum_w = old_sum_w + sign * connection->power_w * other->reference_gain *
                              compute_gain(interference, cell, connection->position);
    station->uplink_sums_w[i] = sum_w;
    if (other->connections[UP])
      add_to_receiver(interference, (ReceiverId){nullptr, cell}, weight * sum_w - old_weight * old_sum_w);
  }
  record_source_change(interference, station->channel, band);
}

// `sign` is 1 after `connection` was linked into its cell's list, and -1 after it was unlinked.
static void update_cell(Interference *interference, Connection *connection, int sign) {
  Station *station = &interference->stations[connection->cell];
  Direction direction = connection->direction;
  Band *band = &station->channel->bands[direction];
  if (!station->neighbours) find_neighbours(interference, connection->cell);
  station->connection_counts[direction] += sign;
  bool changes_activity = station->connection_counts[direction] == (sign > 0);
  if (changes_activity) band->active_cell_count += sign;
  if (changes_activity || direction == DOWN) band->receiver_count += sign;
  if (direction == UP)
    update_uplink_source(interference, connection, sign);
  else if (changes_activity && !station->channel->is_full_buffer)
    update_downlink_source(interference, connection->cell, sign);
}

void interference_add_connection(Interference *interference, Connection *connection) {
  Connection **first = &interference->stations[connection->cell].connections[connection->direction];
  connection->previous = nullptr;
  connection->next = *first;
  if (*first) (*first)->previous = connection;
  *first = connection;
  if (connection->direction == DOWN) {
    connection->source_index = 0;
    start_receiver(interference, (ReceiverId){connection, connection->cell});
  } else if (connection->next) {
    LIST_PUSH(interference->arena, interference->new_uplinks, connection);
  } else {
    start_receiver(interference, (ReceiverId){nullptr, connection->cell});
  }
  update_cell(interference, connection, 1);
}

void interference_remove_connection(Interference *interference, Connection *connection) {
  Connection **first = &interference->stations[connection->cell].connections[connection->direction];
  *(connection->previous ? &connection->previous->next : first) = connection->next;
  if (connection->next) connection->next->previous = connection->previous;
  update_cell(interference, connection, -1);
  connection->source_index = -1;
}

void interference_set_station_down(Interference *interference, int32_t cell, bool is_down) {
  SharedChannel *shared = interference->stations[cell].channel;
  if (!shared->is_full_buffer || !set_station_source(interference, cell, !is_down)) return;
  shared->bands[DOWN].version++;
  request_renewal(interference, shared, &shared->bands[DOWN]);
}

static bool have_stations_moved(const Interference *interference) {
  const Scenario *scenario = interference->radio->scenario;
  for (int32_t cell = 0; cell < scenario->cell_count; cell++)
    if (!are_points_equal(interference->stations[cell].position, scenario->cells[cell].position)) return true;
  return false;
}

// The order of the sources affects the rounding of sums, so each episode starts with the same one.
Interference *interference_begin_episode(Interference *interference, Arena *arena, const Radio *radio) {
  if (interference && have_stations_moved(interference)) {
    arena_destroy(interference->arena);
    interference = nullptr;
  }
  if (!interference) interference = create_interference(arena, radio);
  for (int32_t i = 0; i < interference->channels.count; i++) {
    SharedChannel *shared = interference->channels.items[i];
    for (Band *band = shared->bands; band < shared->bands + 2; band++) {
      assert(!band->receiver_count && !band->needs_renewal);
      band->version++;
      band->sources.count = band->renewed_cell_count = 0;
      band->change_count = 0;
    }
    for (int32_t j = 0; j < shared->cells.count && shared->is_full_buffer; j++) {
      interference->stations[shared->cells.items[j]].source_index = -1;
      set_station_source(interference, shared->cells.items[j], true);
    }
  }
  return interference;
}

// Reports

static void renew_band(Interference *interference, SharedChannel *shared, Direction direction) {
  Band *band = &shared->bands[direction];
  band->needs_renewal = false;
  band->renewed_cell_count = band->active_cell_count;
  band->change_count = 0;
  // Where only active cells are sources, the list of sources is the shorter way to all receivers.
  bool visits_all_cells = direction == DOWN && shared->is_full_buffer;
  for (int32_t i = 0; i < (visits_all_cells ? shared->cells.count : band->sources.count); i++) {
    int32_t cell = visits_all_cells ? shared->cells.items[i] : band->sources.items[i].cell;
    if (direction == UP)
      request_evaluation(interference, (ReceiverId){nullptr, cell});
    else
      for (Connection *connection = interference->stations[cell].connections[DOWN]; connection;
           connection = connection->next)
        request_evaluation(interference, (ReceiverId){connection, cell});
  }
}

// Returns whether the receiver is in use, and its interference has changed by more than the tolerance.
static bool update_receiver(Interference *interference, ReceiverId id) {
  Receiver *receiver = get_receiver(interference, id);
  const Station *station = &interference->stations[id.cell];
  const Connection *connection = id.connection ? id.connection : station->connections[UP];
  receiver->is_pending = false;
  if (!connection || connection->source_index < 0) return false;
  if (receiver->needs_evaluation)
    receiver->current_w =
        get_sum_w(interference, id.cell, connection->direction, connection->device, connection->position);
  receiver->needs_evaluation = false;
  if (fabs(receiver->current_w - receiver->reported_w) <= receiver->tolerance_w) return false;
  receiver->reported_w = receiver->current_w;
  receiver->tolerance_w = station->channel->tolerance * (station->noise_w + receiver->current_w);
  return true;
}

void interference_report_changes(Interference *interference,
                                 void (*report)(void *context, Connection *connection, double interference_w),
                                 void *context) {
  while (interference->channels_to_renew.count) {
    SharedChannel *shared = interference->channels_to_renew.items[--interference->channels_to_renew.count];
    for (Direction direction = UP; direction <= DOWN; direction++)
      if (shared->bands[direction].needs_renewal) renew_band(interference, shared, direction);
  }
  for (int32_t i = 0; i < interference->pending_receivers.count; i++) {
    ReceiverId id = interference->pending_receivers.items[i];
    if (!update_receiver(interference, id)) continue;
    const Station *station = &interference->stations[id.cell];
    if (id.connection)
      report(context, id.connection, id.connection->receiver.reported_w);
    else
      for (Connection *connection = station->connections[UP]; connection; connection = connection->next)
        report(context, connection, station->receiver.reported_w);
  }
  for (int32_t i = 0; i < interference->new_uplinks.count; i++) {
    Connection *connection = interference->new_uplinks.items[i];
    if (connection->source_index >= 0)
      report(context, connection, interference->stations[connection->cell].receiver.reported_w);
  }
  interference->pending_receivers.count = interference->new_uplinks.count = 0;
}

// The rows of the tables task_log, split_log and part_details, which data/schema.sql describes and decodes.
#pragma once

#include "sim/scenario/scenario_limits.h"
#include "sim/store/sparse_table.h"

// The first bit of each field of `job_code`, after the status.
constexpr int IS_TASK_BIT = 3;
constexpr int PART_COUNT_BIT = 4;
constexpr int IS_SPLIT_BIT = 6;
constexpr int HAS_DETAILS_BIT = 7;
constexpr int TICK_EXPONENT_BIT = 8;
constexpr int WORKLOAD_BIT = 14;
constexpr int LOSS_REASON_BIT = 28;
// Of `node_code`, after the tier.
constexpr int NODE_BIT = 2;
constexpr int ORIGIN_BIT = 26;
// Of `transfer_code`, after the input's slowdown.
constexpr int LINK_PAIR_BIT = 16;
constexpr int RESULT_SLOWDOWN_BIT = 37;

static_assert(MAX_WORKLOADS <= 1 << (LOSS_REASON_BIT - WORKLOAD_BIT) && MAX_NODES < 1 << (ORIGIN_BIT - NODE_BIT),
              "the bit fields must hold every valid index");

// A transfer's slowdown is stored in this many units of its duration. The number has many small divisors.
constexpr double SLOWDOWN_UNITS = 65520;

// Each X(column, default) is a numeric column.
#define PART_COLUMNS(X, suffix)                                                                                        \
  X(node_code##suffix, 0)                                                                                              \
  X(queued_ticks##suffix, 0)                                                                                           \
  X(start_ticks##suffix, 0)                                                                                            \
  X(finish_ticks##suffix, 0)                                                                                           \
  X(transfer_energy_j##suffix, 0)                                                                                      \
  X(compute_energy_j##suffix, 0)                                                                                       \
  X(backlog_s##suffix, 0)                                                                                              \
  X(slowdown_s##suffix, 0)                                                                                             \
  X(transfer_code##suffix, 0)

#define TASK_LOG_COLUMNS(X)                                                                                            \
  X(job_id, 0)                                                                                                         \
  X(item, 0)                                                                                                           \
  X(job_code, 0)                                                                                                       \
  X(origin_s, NAN)                                                                                                     \
  X(end_ticks, NAN)                                                                                                    \
  X(deadline_s, NAN)                                                                                                   \
  X(size_bits, 0)                                                                                                      \
  X(work_cycles, 0)                                                                                                    \
  X(reward, NAN)                                                                                                       \
  X(sent_ticks, NAN)                                                                                                   \
  X(upload_sinr_db, NAN)

#define SPLIT_LOG_COLUMNS(X)                                                                                           \
  X(job_id, 0)                                                                                                         \
  X(item, 0)                                                                                                           \
  X(local_code, 0)                                                                                                     \
  X(edge_code, 0)                                                                                                      \
  X(cloud_code, 0)                                                                                                     \
  X(returned_ticks_0, NAN)                                                                                             \
  X(returned_ticks_1, NAN)                                                                                             \
  X(returned_ticks_2, NAN)

#define PART_DETAILS_COLUMNS(X)                                                                                        \
  X(job_id, 0)                                                                                                         \
  X(item, 0)                                                                                                           \
  X(slot, 0)                                                                                                           \
  X(attempt, NAN)                                                                                                      \
  X(task_energy_j, NAN)                                                                                                \
  X(failed_s, NAN)                                                                                                     \
  X(retry_s, NAN)                                                                                                      \
  X(input_stall_s, NAN)                                                                                                \
  X(result_stall_s, NAN)                                                                                               \
  X(reduced_speed_hz, NAN)                                                                                             \
  X(cpu_share, NAN)                                                                                                    \
  X(bandwidth_share, NAN)                                                                                              \
  X(transmit_power_w, NAN)                                                                                             \
  X(upload_sinr_db, NAN)                                                                                               \
  X(cold_start_s, NAN)                                                                                                 \
  X(batch_size, NAN)                                                                                                   \
  X(prompt_tokens, NAN)                                                                                                \
  X(output_tokens, NAN)                                                                                                \
  X(time_to_first_token_s, NAN)                                                                                        \
  X(time_per_output_token_s, NAN)

#define DECLARE_COLUMN(column, default_value) double column;

typedef struct {
  PART_COLUMNS(DECLARE_COLUMN, )
} PartColumns;

typedef struct {
  TASK_LOG_COLUMNS(DECLARE_COLUMN)
  PartColumns part;
} TaskColumns;

typedef struct {
  SPLIT_LOG_COLUMNS(DECLARE_COLUMN)
  PartColumns parts[2]; // the second and the third
} SplitColumns;

typedef struct {
  PART_DETAILS_COLUMNS(DECLARE_COLUMN)
} DetailColumns;

#define ROW_OF(Columns)                                                                                                \
  union {                                                                                                              \
    double numbers[sizeof(Columns) / sizeof(double)];                                                                  \
    Columns named;                                                                                                     \
  }

typedef ROW_OF(TaskColumns) TaskRow;
typedef ROW_OF(SplitColumns) SplitRow;
typedef ROW_OF(DetailColumns) DetailRow;

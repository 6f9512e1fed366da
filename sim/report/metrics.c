#include "sim/report/metrics.h"

#define FOR_RUNS_AND_WORKLOADS(sql) .run_sql = (sql), .workload_sql = (sql)

// Below this, a study times a few jobs, and has no steady load.
constexpr int MIN_JOBS_FOR_LOAD = 100;

const char *const quantity_names[QUANTITY_COUNT] = {"number", "reward", "fraction", "time",
                                                    "energy", "mass",   "jobRate",  "decibels"};

const char *const role_names[ROLE_COUNT] = {"primary", "secondary", "bound"};

const MetricInfo metric_info[METRIC_COUNT] = {
    [METRIC_MET] = {"met_fraction", "met", "Deadlines met", QUANTITY_FRACTION, FOR_RUNS_AND_WORKLOADS("s.met_fraction"),
                    .weight_sql = "s.met_fraction_jobs", .aggregation = AGGREGATE_PROPORTION, .is_higher_better = true},
    [METRIC_LOST] = {"lost_fraction", "lost", "Jobs lost", QUANTITY_FRACTION,
                     FOR_RUNS_AND_WORKLOADS("1 - 1.0 * (s.done + s.late) / (s.jobs - s.censored)"),
                     .weight_sql = "s.jobs - s.censored", .aggregation = AGGREGATE_PROPORTION},
    [METRIC_MEAN_DELAY] = {"mean_delay_s", "mean delay", "Mean delay", QUANTITY_TIME,
                           FOR_RUNS_AND_WORKLOADS("s.mean_delay_s"), .is_lowered_by_losses = true},
    [METRIC_P99_DELAY] = {"p99_delay_s", "p99 delay", "p99 delay", QUANTITY_TIME,
                          FOR_RUNS_AND_WORKLOADS("s.p99_delay_s"), .aggregation = AGGREGATE_POOLED_PERCENTILE,
                          .percent = 99},
    [METRIC_P999_DELAY] = {"p999_delay_s", "p99.9", "p99.9 delay", QUANTITY_TIME, ROLE_SECONDARY,
                           FOR_RUNS_AND_WORKLOADS("s.p999_delay_s"), .aggregation = AGGREGATE_POOLED_PERCENTILE,
                           .percent = 99.9, .min_job_count = 1000},
    [METRIC_P50_FIRST_TOKEN] = {"p50_time_to_first_token_s", "p50 TTFT", "p50 time to first token", QUANTITY_TIME,
                                ROLE_SECONDARY, FOR_RUNS_AND_WORKLOADS("s.p50_time_to_first_token_s")},
    [METRIC_P99_FIRST_TOKEN] = {"p99_time_to_first_token_s", "p99 TTFT", "p99 time to first token", QUANTITY_TIME,
                                FOR_RUNS_AND_WORKLOADS("s.p99_time_to_first_token_s")},
    [METRIC_P50_OUTPUT_TOKEN] = {"p50_time_per_output_token_s", "p50 TPOT", "p50 time per output token", QUANTITY_TIME,
                                 ROLE_SECONDARY, FOR_RUNS_AND_WORKLOADS("s.p50_time_per_output_token_s")},
    [METRIC_P99_OUTPUT_TOKEN] = {"p99_time_per_output_token_s", "p99 TPOT", "p99 time per output token", QUANTITY_TIME,
                                 FOR_RUNS_AND_WORKLOADS("s.p99_time_per_output_token_s")},
    [METRIC_DELAY_BOUND] = {"delay_bound_s", "delay bound", "Delay bound", QUANTITY_TIME, ROLE_BOUND,
                            FOR_RUNS_AND_WORKLOADS("s.delay_bound_s")},
    [METRIC_THROUGHPUT] = {"throughput_per_s", "throughput", "Throughput", QUANTITY_JOB_RATE, ROLE_SECONDARY,
                           "i.throughput_per_s", .min_job_count = MIN_JOBS_FOR_LOAD},
    [METRIC_EDGE_UTILIZATION] = {"edge_utilization", "edge busy", "Edge utilization", QUANTITY_FRACTION, ROLE_SECONDARY,
                                 "i.edge_utilization", .min_job_count = MIN_JOBS_FOR_LOAD},
    [METRIC_CLOUD_UTILIZATION] = {"cloud_utilization", "cloud busy", "Cloud utilization", QUANTITY_FRACTION,
                                  ROLE_SECONDARY, "i.cloud_utilization", .min_job_count = MIN_JOBS_FOR_LOAD},
    [METRIC_SERVERS_ON] = {"mean_servers_on", "servers on", "Autoscaled servers on", QUANTITY_NUMBER, ROLE_SECONDARY,
                           "i.mean_servers_on"},
    [METRIC_BATCH_SIZE] = {"mean_batch_size", "batch size", "Batch size", QUANTITY_NUMBER, ROLE_SECONDARY,
                           "i.mean_batch_size"},
    [METRIC_COLD_STARTS] = {"cold_starts", "cold starts", "Cold starts", QUANTITY_NUMBER, .run_sql = "s.cold_starts"},
    [METRIC_SINR] = {"mean_upload_sinr_db", "SINR", "Upload SINR", QUANTITY_DECIBELS, ROLE_SECONDARY,
                     "i.mean_upload_sinr_db"},
    [METRIC_COST] = {"cost", "cost", "Cost", QUANTITY_NUMBER, .run_sql = "s.cost", .is_lowered_by_losses = true},
    [METRIC_CARBON] = {"carbon_g", "carbon", "Carbon", QUANTITY_MASS, .run_sql = "s.carbon_g",
                       .is_lowered_by_losses = true},
    [METRIC_ENERGY] = {"energy_j", "energy", "Energy", QUANTITY_ENERGY, .run_sql = "s.total_energy_j",
                       .workload_sql = "s.energy_j", .is_lowered_by_losses = true},
    [METRIC_DEVICE_ENERGY] = {"device_energy_j", "device energy", "Device energy", QUANTITY_ENERGY,
                              .run_sql = "s.device_energy_j", .is_lowered_by_losses = true},
    [METRIC_LOAD_SPREAD] = {"load_std_s", "load spread", "Load spread", QUANTITY_TIME, .run_sql = "s.load_std_s",
                            .is_lowered_by_losses = true},
    [METRIC_REWARD] = {"mean_reward", "reward", "Reward", QUANTITY_REWARD, FOR_RUNS_AND_WORKLOADS("s.mean_reward"),
                       .is_higher_better = true},
    [METRIC_REWARD_SHARE] = {"reward_share", "of bound", "Reward of bound", QUANTITY_FRACTION, ROLE_BOUND,
                             FOR_RUNS_AND_WORKLOADS("s.mean_reward"), .weight_sql = "s.reward_bound",
                             .aggregation = AGGREGATE_SHARE},
};

-- Format 2 of a results database. docs/sql.md describes it.
-- Older files are migrated to this schema: they gain the tables, columns and indexes that they lack, and all views
-- are replaced. A new column is NULL, or its DEFAULT, in old rows, unless upgrade-from-1.sql fills it. Do not remove
-- a released column, or change a released type or primary key, unless that script moves the rows.
-- A table whose first column is run_id or study_id is copied by `mecsim merge` with no further code.

-- Study configuration

CREATE TABLE studies (
  study_id INTEGER PRIMARY KEY,
  scenario TEXT NOT NULL,
  scenario_path TEXT NOT NULL,
  scenario_text TEXT NOT NULL,
  overrides TEXT NOT NULL,     -- a JSON array of PATH=VALUE
  policies TEXT NOT NULL,      -- a JSON array of the --policy arguments
  inputs_digest TEXT NOT NULL, -- of the contents of the files that the scenario names
  log TEXT NOT NULL,
  repeat_of INTEGER,           -- the repeated run_id, in the database that stored it
  version TEXT NOT NULL,
  started_at TEXT NOT NULL,
  token TEXT NOT NULL UNIQUE,  -- random; identifies the study across databases
  format INTEGER NOT NULL DEFAULT 1 -- the format that it was run in, which defines the meaning of its results
);

CREATE TABLE planned_runs (
  run_id INTEGER PRIMARY KEY,
  study_id INTEGER NOT NULL,
  point INTEGER NOT NULL,
  policy TEXT NOT NULL,
  replication INTEGER NOT NULL,
  seed INTEGER NOT NULL,
  network TEXT NOT NULL,
  status TEXT NOT NULL DEFAULT 'pending',
  message TEXT -- the error, or a warning
);
CREATE INDEX runs_of_study ON planned_runs (study_id);
CREATE INDEX runs_of_point ON planned_runs (study_id, point, policy, replication);

CREATE VIEW runs AS
SELECT run_id, study_id, scenario, point, policy, replication, seed, network, status, message,
       overrides, version, scenario_path, scenario_text, format
FROM planned_runs JOIN studies USING (study_id);

-- One set of rows for each sweep point

-- Overrides apply to every point, and are stored once, with point -1.
CREATE TABLE settings (
  study_id INTEGER, point INTEGER, position INTEGER, path TEXT, value TEXT, number REAL, swept INTEGER,
  PRIMARY KEY (study_id, point, position)
) WITHOUT ROWID;

CREATE VIEW params AS
SELECT run_id, path, value, number, swept
FROM planned_runs r JOIN settings s ON s.study_id = r.study_id AND s.point IN (-1, r.point);

-- A row for each point whose agents train on the arrivals before `split_s`, and whose runs are measured from then on.
CREATE TABLE trace_splits (study_id INTEGER, point INTEGER, split_s REAL, PRIMARY KEY (study_id, point)) WITHOUT ROWID;

CREATE TABLE cells (
  study_id INTEGER, point INTEGER, cell INTEGER, x_m REAL, y_m REAL, devices INTEGER, servers INTEGER,
  radio_bps REAL, radio_latency_s REAL, range_m REAL, uplink_bps REAL, uplink_latency_s REAL,
  name TEXT, vertex INTEGER, channel INTEGER,
  PRIMARY KEY (study_id, point, cell)
) WITHOUT ROWID;

CREATE TABLE servers (
  study_id INTEGER, point INTEGER, position INTEGER, node TEXT, tier TEXT, group_name TEXT, cell INTEGER,
  cores INTEGER, speed_hz REAL, vertex INTEGER,
  PRIMARY KEY (study_id, point, position)
) WITHOUT ROWID;

-- A mesh is one row, whose cells are both -1.
CREATE TABLE mec_links (
  study_id INTEGER, point INTEGER, cell INTEGER, other_cell INTEGER, rate_bps REAL, latency_s REAL,
  PRIMARY KEY (study_id, point, cell, other_cell)
) WITHOUT ROWID;

-- The graph of a scenario with `switches`, `links`, `topology` or a `site`. A cell with a site is not a vertex.
CREATE TABLE vertices (
  study_id INTEGER, point INTEGER, vertex INTEGER, name TEXT, kind TEXT, latitude_deg REAL, longitude_deg REAL,
  PRIMARY KEY (study_id, point, vertex)
) WITHOUT ROWID;

-- A row whose `link` is NULL is a mesh of the vertices from `vertex` to `other_vertex`.
CREATE TABLE wired_links (
  study_id INTEGER, point INTEGER, position INTEGER, link TEXT, vertex INTEGER, other_vertex INTEGER,
  rate_bps REAL, down_rate_bps REAL, latency_s REAL,
  PRIMARY KEY (study_id, point, position)
) WITHOUT ROWID;

-- Initial positions of a uniform sample of at most 2,000 devices.
CREATE TABLE device_positions (
  study_id INTEGER, point INTEGER, device INTEGER, x_m REAL, y_m REAL, moves INTEGER,
  PRIMARY KEY (study_id, point, device)
) WITHOUT ROWID;

-- A row for each workload whose jobs all have the same relative deadline.
CREATE TABLE workload_deadlines (
  study_id INTEGER, point INTEGER, position INTEGER, workload TEXT, deadline_s REAL,
  PRIMARY KEY (study_id, point, position)
) WITHOUT ROWID;

-- Results. A run's rows are written in one transaction, which also marks it done.

CREATE TABLE run_totals (
  run_id INTEGER PRIMARY KEY, episodes INTEGER, measured_s REAL, tasks INTEGER, jobs_with_deadline INTEGER,
  total_energy_j REAL, load_std_s REAL, jobs_digest INTEGER,
  jobs INTEGER, done INTEGER, late INTEGER, dropped INTEGER, failed INTEGER, unfinished INTEGER, met_fraction REAL,
  mean_delay_s REAL, p50_delay_s REAL, p95_delay_s REAL, p99_delay_s REAL, p999_delay_s REAL, max_delay_s REAL,
  task_energy_j REAL, mean_reward REAL, reward_bound REAL, delay_bound_s REAL,
  censored INTEGER DEFAULT 0, met_fraction_jobs INTEGER, device_energy_j REAL, overloaded TEXT,
  cold_starts INTEGER DEFAULT 0, cost REAL, carbon_g REAL,
  p50_time_to_first_token_s REAL, p95_time_to_first_token_s REAL, p99_time_to_first_token_s REAL,
  p50_time_per_output_token_s REAL, p95_time_per_output_token_s REAL, p99_time_per_output_token_s REAL,
  uses_reward INTEGER DEFAULT 1 -- whether the scenario has an objective, or the policy optimizes the reward
);

-- A column is NULL if the scenario lacks what it measures. Runs of format 1 have no row.
CREATE TABLE run_indicators (
  run_id INTEGER PRIMARY KEY, throughput_per_s REAL, edge_utilization REAL, cloud_utilization REAL,
  mean_servers_on REAL, mean_batch_size REAL, mean_upload_sinr_db REAL
);

-- The means of the `metrics` of the Python function `run`, over the `jobs` that each does not omit.
CREATE TABLE user_metrics (
  run_id INTEGER, position INTEGER, metric TEXT, value REAL, jobs INTEGER,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE VIEW summary AS
SELECT run_id, study_id, point, policy, replication, jobs, met_fraction,
       dropped + failed + unfinished - censored AS lost,
       mean_delay_s, p50_delay_s, p95_delay_s, p99_delay_s, p999_delay_s, max_delay_s, task_energy_j, total_energy_j,
       load_std_s, mean_reward, reward_bound, delay_bound_s, done, late, dropped, failed, unfinished,
       tasks, jobs_with_deadline, episodes, measured_s, jobs_digest,
       censored, met_fraction_jobs, device_energy_j, overloaded,
       cold_starts, cost, carbon_g,
       p50_time_to_first_token_s, p95_time_to_first_token_s, p99_time_to_first_token_s,
       p50_time_per_output_token_s, p95_time_per_output_token_s, p99_time_per_output_token_s,
       (SELECT format FROM studies s WHERE s.study_id = planned_runs.study_id) AS format,
       throughput_per_s, edge_utilization, cloud_utilization, mean_servers_on, mean_batch_size, mean_upload_sinr_db
FROM planned_runs JOIN run_totals USING (run_id) LEFT JOIN run_indicators USING (run_id);

CREATE TABLE workload_summary (
  run_id INTEGER, position INTEGER, workload TEXT, task TEXT, tasks INTEGER, jobs_with_deadline INTEGER,
  jobs INTEGER, done INTEGER, late INTEGER, dropped INTEGER, failed INTEGER, unfinished INTEGER, met_fraction REAL,
  mean_delay_s REAL, p50_delay_s REAL, p95_delay_s REAL, p99_delay_s REAL, p999_delay_s REAL, max_delay_s REAL,
  energy_j REAL, mean_reward REAL, reward_bound REAL, delay_bound_s REAL,
  censored INTEGER DEFAULT 0, met_fraction_jobs INTEGER,
  p50_time_to_first_token_s REAL, p95_time_to_first_token_s REAL, p99_time_to_first_token_s REAL,
  p50_time_per_output_token_s REAL, p95_time_per_output_token_s REAL, p99_time_per_output_token_s REAL,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

-- `min_s` and `max_s` are the extreme delays in the range, within 0.8%. `max_s` is NULL if they are equal.
CREATE TABLE delay_buckets (
  run_id INTEGER, position INTEGER, low_s REAL, high_s REAL, jobs INTEGER, min_s REAL, max_s REAL,
  PRIMARY KEY (run_id, position, low_s)
) WITHOUT ROWID;

CREATE VIEW delay_histogram AS
SELECT run_id, workload, low_s, high_s, delay_buckets.jobs AS jobs
FROM workload_summary JOIN delay_buckets USING (run_id, position);

-- `position` makes the row order independent of the order in which runs finish.
CREATE TABLE tier_rows (
  run_id INTEGER, position INTEGER, tier TEXT, parts INTEGER, share REAL, transfer_energy_j REAL, compute_energy_j REAL,
  node_energy_j REAL, mean_upload_s REAL, mean_wait_s REAL, mean_compute_s REAL, mean_download_s REAL,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE VIEW tier_summary AS
SELECT run_id, tier, parts, share, transfer_energy_j, compute_energy_j, node_energy_j,
       mean_upload_s, mean_wait_s, mean_compute_s, mean_download_s
FROM tier_rows;

CREATE TABLE node_rows (
  run_id INTEGER, position INTEGER, node TEXT, tier TEXT, busy_s REAL, utilization REAL, energy_j REAL,
  speed_hz REAL, cost REAL, carbon_g REAL,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE VIEW nodes AS SELECT run_id, node, tier, busy_s, utilization, energy_j, speed_hz, cost, carbon_g FROM node_rows;

CREATE TABLE link_rows (
  run_id INTEGER, position INTEGER, link TEXT, direction TEXT, bits REAL, utilization REAL, energy_j REAL,
  packets INTEGER, drops INTEGER, retransmissions INTEGER, cost REAL, carbon_g REAL,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE VIEW links AS
SELECT run_id, link, direction, bits, utilization, energy_j, packets, drops, retransmissions, cost, carbon_g FROM link_rows;

CREATE TABLE load (
  run_id INTEGER, node TEXT, time_s REAL, utilization REAL, queue_length REAL,
  PRIMARY KEY (run_id, node, time_s)
) WITHOUT ROWID;

CREATE TABLE timeline_rows (
  run_id INTEGER, position INTEGER, start_s REAL, end_s REAL, arrivals INTEGER, completions INTEGER, late INTEGER,
  lost INTEGER, mean_delay_s REAL, p50_delay_s REAL, p95_delay_s REAL, p99_delay_s REAL, max_delay_s REAL,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE VIEW timeline AS
SELECT run_id, start_s, end_s, arrivals, completions,
       arrivals / (episodes * (end_s - start_s)) AS arrivals_per_s,
       completions / (episodes * (end_s - start_s)) AS throughput_per_s,
       t.late, t.lost, t.late + t.lost AS misses,
       t.mean_delay_s, t.p50_delay_s, t.p95_delay_s, t.p99_delay_s, t.max_delay_s
FROM run_totals JOIN timeline_rows t USING (run_id);

-- The values of LossReason.
CREATE VIEW loss_reasons (reason, loss_reason) AS
VALUES (1, 'queue_limit'), (2, 'deadline'), (3, 'drop_early'), (4, 'rejection'), (5, 'kv_cache'), (6, 'timeout'),
       (7, 'fault'), (8, 'battery'), (9, 'no_route'), (10, 'stop'), (11, 'stall');

CREATE TABLE loss_counts (
  run_id INTEGER, position INTEGER, reason INTEGER, jobs INTEGER,
  PRIMARY KEY (run_id, position, reason)
) WITHOUT ROWID;

CREATE VIEW losses AS
SELECT run_id, workload, loss_reason, loss_counts.jobs AS jobs
FROM workload_summary JOIN loss_counts USING (run_id, position) JOIN loss_reasons USING (reason);

CREATE TABLE training (
  run_id INTEGER, episode INTEGER, train_reward REAL, test_reward REAL,
  PRIMARY KEY (run_id, episode)
) WITHOUT ROWID;

CREATE TABLE incident_rows (
  run_id INTEGER, position INTEGER, episode INTEGER, time_s REAL, kind TEXT, node TEXT, link TEXT,
  from_cell INTEGER, to_cell INTEGER, x_m REAL, y_m REAL,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE VIEW incidents AS
SELECT run_id, episode, time_s, kind, node, link, from_cell, to_cell, x_m, y_m FROM incident_rows;

CREATE TABLE incident_counts (
  run_id INTEGER, kind TEXT, incidents INTEGER,
  PRIMARY KEY (run_id, kind)
) WITHOUT ROWID;

-- The first job of several tasks that a run completes, for a schedule chart.
CREATE TABLE schedule (
  run_id INTEGER, position INTEGER, job_id INTEGER, workload TEXT, task TEXT, node TEXT, arrival_s REAL,
  queued_s REAL, start_s REAL, finish_s REAL,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE TABLE schedule_edges (
  run_id INTEGER, from_position INTEGER, to_position INTEGER, data_bits REAL,
  PRIMARY KEY (run_id, from_position, to_position)
) WITHOUT ROWID;

-- The only results that differ when a run is repeated.
CREATE TABLE timings (run_id INTEGER PRIMARY KEY, training_s REAL, evaluation_s REAL);

-- The log behind the views `jobs`, `tasks` and `parts`. A column costs insertion time even where it is NULL, more so
-- with a type, so small integers are packed, rare columns have tables of their own, and the columns are untyped.
--
-- Item 0 is the job. If the job is one attempt of one task, that row is also the task. Otherwise a row follows for each
-- attempt of each task, the latest attempt first. A row holds the first part of its attempt.
CREATE TABLE task_log (
  run_id INTEGER, job_id INTEGER, item INTEGER DEFAULT 0, job_code DEFAULT 0, node_code DEFAULT 0,
  origin_s,              -- the job's arrival, or when the task became ready
  end_ticks,             -- the end of the job in item 0, and otherwise the finish of the task
  queued_ticks DEFAULT 0,
  start_ticks DEFAULT 0, -- 0 if it equals queued_ticks
  finish_ticks DEFAULT 0,
  sent_ticks,            -- when the input that it waited for was sent, if not at origin_s
  deadline_s, size_bits DEFAULT 0, work_cycles DEFAULT 0, reward, transfer_energy_j DEFAULT 0,
  compute_energy_j DEFAULT 0, backlog_s DEFAULT 0, slowdown_s DEFAULT 0, transfer_code DEFAULT 0, upload_sinr_db, task,
  PRIMARY KEY (run_id, job_id, item)
) WITHOUT ROWID;

-- The shares of a split attempt, and its other parts. A negative code is a share in thousandths, and a negative time is
-- the `end_ticks` of task_log.
CREATE TABLE split_log (
  run_id INTEGER, job_id INTEGER, item INTEGER DEFAULT 0, local_code DEFAULT 0, edge_code DEFAULT 0,
  cloud_code DEFAULT 0, returned_ticks_0, returned_ticks_1, returned_ticks_2,
  node_code_1 DEFAULT 0, queued_ticks_1 DEFAULT 0, start_ticks_1 DEFAULT 0, finish_ticks_1 DEFAULT 0,
  transfer_energy_j_1 DEFAULT 0, compute_energy_j_1 DEFAULT 0, backlog_s_1 DEFAULT 0, slowdown_s_1 DEFAULT 0,
  transfer_code_1 DEFAULT 0,
  node_code_2 DEFAULT 0, queued_ticks_2 DEFAULT 0, start_ticks_2 DEFAULT 0, finish_ticks_2 DEFAULT 0,
  transfer_energy_j_2 DEFAULT 0, compute_energy_j_2 DEFAULT 0, backlog_s_2 DEFAULT 0, slowdown_s_2 DEFAULT 0,
  transfer_code_2 DEFAULT 0,
  PRIMARY KEY (run_id, job_id, item)
) WITHOUT ROWID;

-- What few parts have. `slot` numbers the parts of an attempt, and slot 0 also describes the task.
CREATE TABLE part_details (
  run_id INTEGER, job_id INTEGER, item INTEGER DEFAULT 0, slot INTEGER DEFAULT 0, attempt INTEGER, share REAL,
  task_energy_j REAL, failed_s REAL, retry_s REAL, input_stall_s REAL, result_stall_s REAL, reduced_speed_hz REAL,
  cpu_share REAL, bandwidth_share REAL, transmit_power_w REAL, upload_sinr_db REAL, cold_start_s REAL,
  batch_size INTEGER, service TEXT, prompt_tokens INTEGER, output_tokens INTEGER, time_to_first_token_s REAL,
  time_per_output_token_s REAL,
  PRIMARY KEY (run_id, job_id, item, slot)
) WITHOUT ROWID;

CREATE TABLE part_slots (slot INTEGER PRIMARY KEY);
INSERT INTO part_slots VALUES (0), (1), (2);

-- The bottlenecks of a part's two transfers. A `transfer_code` has the position in bits 16 to 36, between the fractions
-- of the transfers that were lost to sharing.
CREATE TABLE log_links (
  run_id INTEGER, position INTEGER, input_link TEXT, input_is_down INTEGER, result_link TEXT, result_is_down INTEGER,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

-- The episodes that have jobs. `max_lifetime_s` is the longest time from a job's arrival to its end.
CREATE TABLE log_episodes (
  run_id INTEGER, first_job_id INTEGER, last_job_id INTEGER, episode INTEGER, max_lifetime_s REAL, end_s REAL,
  warmup_s REAL,
  PRIMARY KEY (run_id, first_job_id)
) WITHOUT ROWID;

-- The 20 completed jobs after the warm-up that have the longest delay, the slowest first.
CREATE TABLE log_slowest (
  run_id INTEGER, position INTEGER, job_id INTEGER,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

-- A time is exactly base_s + ticks / ticks_per_s. A join on a key that is NULL skips the search.
CREATE VIEW unpacked_log AS
SELECT *,
       job_code & 7 AS status, -- done, late, dropped, failed, unfinished
       job_code & 8 AS is_task,
       job_code >> 4 & 3 AS part_count,
       iif(job_code & 64, job_id, NULL) AS split_job_id,
       iif(job_code & 128, job_id, NULL) AS detailed_job_id,
       1.0 * (1 << (job_code >> 8 & 63)) AS ticks_per_s,
       iif(job_code & 0x3f00, origin_s, 0) AS base_s,
       iif(job_code & 0x3f00, 0, origin_s) AS origin_offset_s,
       iif(job_code & 6, NULL, end_ticks) AS completion_ticks,
       job_code >> 14 & 0x3fff AS workload,
       job_code >> 28 AS reason,
       nullif(node_code >> 26, 0) - 1 AS origin, -- in item 0 the job's device, and otherwise the critical predecessor
       coalesce(task, (SELECT w.task FROM workload_summary w
                       WHERE w.run_id = task_log.run_id AND w.position = job_code >> 14 & 0x3fff)) AS task_name,
       transfer_energy_j + compute_energy_j AS part_energy_j
FROM task_log;

CREATE VIEW jobs AS
SELECT run_id,
       (SELECT episode FROM log_episodes e WHERE e.run_id = l.run_id AND first_job_id <= job_id
        ORDER BY first_job_id DESC LIMIT 1) AS episode,
       job_id,
       (SELECT w.workload FROM workload_summary w WHERE w.run_id = l.run_id AND w.position = l.workload) AS workload,
       iif(node_code < 0x4000000, 'controller', 'device' || ((node_code >> 26) - 1)) AS source,
       CAST(origin_s AS REAL) AS arrival_s,
       base_s + completion_ticks / ticks_per_s AS finish_s,
       completion_ticks / ticks_per_s - origin_offset_s AS delay_s,
       CAST(deadline_s AS REAL) AS deadline_s,
       CASE status WHEN 0 THEN 'done' WHEN 1 THEN 'late' WHEN 2 THEN 'dropped' WHEN 3 THEN 'failed'
                   ELSE 'unfinished' END AS status,
       CAST(iif(split_job_id IS NULL, part_energy_j,
                (SELECT part_energy_j + (transfer_energy_j_1 + compute_energy_j_1)
                        + (transfer_energy_j_2 + compute_energy_j_2)
                 FROM split_log s WHERE s.run_id = l.run_id AND s.job_id = l.job_id AND s.item = 0)) AS REAL) AS energy_j,
       base_s + end_ticks / ticks_per_s AS end_s,
       iif(reason, (SELECT loss_reason FROM loss_reasons r WHERE r.reason = l.reason), NULL) AS loss_reason
FROM unpacked_log l WHERE item = 0;

CREATE VIEW tasks AS
SELECT l.run_id AS run_id, l.job_id AS job_id, task_name AS task,
       CAST(size_bits AS REAL) AS size_bits, CAST(work_cycles AS REAL) AS work_cycles,
       CAST(origin_s AS REAL) AS ready_s,
       base_s + completion_ticks / ticks_per_s AS finish_s,
       completion_ticks / ticks_per_s - origin_offset_s AS delay_s,
       CAST(coalesce(task_energy_j,
                     part_energy_j + (transfer_energy_j_1 + compute_energy_j_1)
                     + (transfer_energy_j_2 + compute_energy_j_2), part_energy_j) AS REAL) AS energy_j,
       1.0 * coalesce(iif(local_code < 0, local_code / -1e3, local_code), part_count AND node_code & 3 = 0) AS local_share,
       1.0 * coalesce(iif(edge_code < 0, edge_code / -1e3, edge_code), node_code & 3 = 1) AS edge_share,
       1.0 * coalesce(iif(cloud_code < 0, cloud_code / -1e3, cloud_code), node_code & 3 = 2) AS cloud_share,
       CAST(reward AS REAL) AS reward,
       service, prompt_tokens, output_tokens, time_to_first_token_s, time_per_output_token_s
FROM unpacked_log l
LEFT JOIN split_log s ON s.run_id = l.run_id AND s.job_id = split_job_id AND s.item = l.item
LEFT JOIN part_details d ON d.run_id = l.run_id AND d.job_id = detailed_job_id AND d.item = l.item AND d.slot = 0
WHERE is_task;

-- Three rows for each row of task_log. Those whose `slot` is below `part_count` are parts.
CREATE VIEW unpacked_parts AS
SELECT l.run_id AS run_id, l.job_id AS job_id, l.item AS item, p.slot AS slot, part_count, is_task, task_name, origin,
       origin_s, origin_offset_s, base_s, ticks_per_s, sent_ticks, local_code, edge_code, cloud_code,
       CASE p.slot WHEN 0 THEN node_code WHEN 1 THEN node_code_1 ELSE node_code_2 END AS node_code,
       CASE p.slot WHEN 0 THEN queued_ticks WHEN 1 THEN queued_ticks_1 ELSE queued_ticks_2 END AS queued_ticks,
       CASE p.slot WHEN 0 THEN start_ticks WHEN 1 THEN start_ticks_1 ELSE start_ticks_2 END AS start_ticks,
       CASE p.slot WHEN 0 THEN finish_ticks WHEN 1 THEN finish_ticks_1 ELSE finish_ticks_2 END AS finish_ticks,
       CASE p.slot WHEN 0 THEN transfer_energy_j WHEN 1 THEN transfer_energy_j_1 ELSE transfer_energy_j_2 END
         AS transfer_energy_j,
       CASE p.slot WHEN 0 THEN compute_energy_j WHEN 1 THEN compute_energy_j_1 ELSE compute_energy_j_2 END
         AS compute_energy_j,
       CASE p.slot WHEN 0 THEN backlog_s WHEN 1 THEN backlog_s_1 ELSE backlog_s_2 END AS backlog_s,
       CASE p.slot WHEN 0 THEN slowdown_s WHEN 1 THEN slowdown_s_1 ELSE slowdown_s_2 END AS slowdown_s,
       CASE p.slot WHEN 0 THEN transfer_code WHEN 1 THEN transfer_code_1 ELSE transfer_code_2 END AS transfer_code,
       iif(split_job_id IS NULL, completion_ticks,
           CASE p.slot WHEN 0 THEN iif(returned_ticks_0 < 0, end_ticks, returned_ticks_0)
                       WHEN 1 THEN iif(returned_ticks_1 < 0, end_ticks, returned_ticks_1)
                       ELSE iif(returned_ticks_2 < 0, end_ticks, returned_ticks_2) END) AS returned_ticks,
       iif(p.slot, d.upload_sinr_db, l.upload_sinr_db) AS upload_sinr_db,
       coalesce(attempt, 1) AS attempt, share, failed_s, retry_s, input_stall_s, result_stall_s, reduced_speed_hz,
       cpu_share, bandwidth_share, transmit_power_w, coalesce(cold_start_s, 0.0) AS cold_start_s, batch_size
FROM unpacked_log l
LEFT JOIN split_log s ON s.run_id = l.run_id AND s.job_id = split_job_id AND s.item = l.item
CROSS JOIN part_slots p
LEFT JOIN part_details d ON d.run_id = l.run_id AND d.job_id = detailed_job_id AND d.item = l.item AND d.slot = p.slot;

CREATE VIEW decoded_parts AS
SELECT *,
       CASE node_code & 3 WHEN 0 THEN 'device' WHEN 1 THEN 'edge' ELSE 'cloud' END || (node_code >> 2 & 0xffffff) AS node,
       CASE node_code & 3 WHEN 0 THEN local_code WHEN 1 THEN edge_code ELSE cloud_code END AS share_code,
       iif(start_ticks = 0, queued_ticks, start_ticks) AS running_ticks
FROM unpacked_parts;

CREATE VIEW parts AS
SELECT run_id, job_id, task_name AS task, node,
       CASE node_code & 3 WHEN 0 THEN 'local' WHEN 1 THEN 'edge' ELSE 'cloud' END AS tier,
       1.0 * coalesce(share, iif(share_code < 0, share_code / -1e3, share_code), 1) AS share,
       queued_ticks / ticks_per_s
         - iif(sent_ticks / ticks_per_s > origin_offset_s, sent_ticks / ticks_per_s, origin_offset_s) AS upload_s,
       iif(start_ticks = 0, 0.0, (start_ticks - queued_ticks) / ticks_per_s) AS wait_s,
       (finish_ticks - running_ticks) / ticks_per_s AS compute_s,
       (returned_ticks - finish_ticks) / ticks_per_s AS download_s,
       base_s + running_ticks / ticks_per_s AS start_s,
       base_s + finish_ticks / ticks_per_s AS finish_s,
       CAST(transfer_energy_j AS REAL) AS transfer_energy_j, CAST(compute_energy_j AS REAL) AS compute_energy_j,
       CAST(backlog_s AS REAL) AS backlog_s, attempt,
       reduced_speed_hz, cpu_share, bandwidth_share, transmit_power_w, CAST(upload_sinr_db AS REAL) AS upload_sinr_db,
       cold_start_s, batch_size,
       iif(finish_ticks IS NULL, NULL, CAST(slowdown_s AS REAL)) AS slowdown_s
FROM decoded_parts WHERE slot < part_count;

-- Position 0 is the controller, and the devices follow.
CREATE TABLE source_rows (
  run_id INTEGER, position INTEGER, completed INTEGER, late INTEGER, lost INTEGER, mean_delay_s REAL, max_delay_s REAL,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE VIEW source_summary AS
SELECT run_id, iif(position, 'device' || (position - 1), 'controller') AS source, completed, late, lost, mean_delay_s,
       max_delay_s
FROM source_rows;

CREATE TABLE node_waits (
  run_id INTEGER, position INTEGER, parts INTEGER, mean_wait_s REAL, mean_compute_s REAL, mean_slowdown_s REAL,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

CREATE VIEW node_summary AS
SELECT run_id, node, tier, parts, mean_wait_s, mean_compute_s, mean_slowdown_s
FROM node_waits JOIN node_rows USING (run_id, position);

-- Service level objectives

-- `statistic` is 0 for a percentile, 1 for a mean, 2 for `met_fraction` and 3 for `lost_fraction`.
CREATE TABLE slo_limits (
  study_id INTEGER, point INTEGER, position INTEGER, workload TEXT, metric TEXT, threshold REAL,
  statistic INTEGER, tail_fraction REAL, omits_lost_jobs INTEGER,
  PRIMARY KEY (study_id, point, position)
) WITHOUT ROWID;

-- `total` is the sum of the times for a mean, and otherwise the number of jobs that violate the limit. The last five
-- columns are the result of this run alone.
CREATE TABLE slo_samples (
  run_id INTEGER, position INTEGER, jobs INTEGER, lost INTEGER, total REAL,
  value REAL, low REAL, high REAL, verdict TEXT, reason TEXT,
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;

-- The histogram of the times that a percentile limits.
CREATE TABLE slo_buckets (
  run_id INTEGER, position INTEGER, low_s REAL, min_s REAL, max_s REAL, jobs INTEGER,
  PRIMARY KEY (run_id, position, low_s)
) WITHOUT ROWID;

-- Written in the transaction that ends the last pending run of a point and policy.
CREATE TABLE slo_verdicts (
  study_id INTEGER, point INTEGER, policy TEXT, position INTEGER, replications INTEGER,
  value REAL, low REAL, high REAL, verdict TEXT, reason TEXT,
  PRIMARY KEY (study_id, point, policy, position)
) WITHOUT ROWID;

CREATE VIEW slo_results AS
SELECT study_id, point, policy, workload, metric, threshold, value, coalesce(verdict, 'inconclusive') AS verdict,
       low, high, replications, iif(verdict IS NULL, 'runs are pending', reason) AS reason
FROM (SELECT DISTINCT study_id, point, policy FROM planned_runs)
JOIN slo_limits USING (study_id, point) LEFT JOIN slo_verdicts USING (study_id, point, policy, position);

-- A row for each study of `mecsim optimize`. `status` is running, found or none; with none, `point` and `policy` are
-- the nearest to passing. `notes` has a line for each assumption.
CREATE TABLE searches (
  study_id INTEGER PRIMARY KEY, minimize TEXT, point_count INTEGER, policy_count INTEGER, status TEXT,
  point INTEGER, policy TEXT, value REAL, low REAL, high REAL, run_count INTEGER, notes TEXT
);

-- The sweep points that a search has run.
CREATE TABLE search_points (
  study_id INTEGER, point INTEGER, inputs_digest TEXT, PRIMARY KEY (study_id, point)
) WITHOUT ROWID;

-- The finished runs, with their swept values.
CREATE VIEW finished_runs AS
SELECT run_id, study_id, point,
       (SELECT group_concat(path || '=' || value, ' ') FROM settings s
        WHERE s.study_id = r.study_id AND s.point = r.point AND swept) AS sweep,
       policy, replication
FROM planned_runs r WHERE status = 'done';

-- What the named queries read. `mecsim query --study` shadows it with a temporary view of that study.
CREATE VIEW latest_runs AS
SELECT run_id, point, sweep, policy, replication FROM finished_runs
WHERE study_id = (SELECT max(study_id) FROM studies);

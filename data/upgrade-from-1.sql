-- Runs after a database of format 1 has gained the tables and columns of schema.sql. It fills the new columns whose
-- values follow from the stored ones, and moves the log to its new tables. No value of a documented view changes.
UPDATE run_totals SET met_fraction_jobs = jobs;
UPDATE workload_summary SET met_fraction_jobs = jobs;
UPDATE cells SET name = 'cell' || cell, vertex = cell;
UPDATE servers SET vertex = coalesce(cell, (
  SELECT max(cell) + 1 FROM cells c WHERE c.study_id = servers.study_id AND c.point = servers.point));

-- The table job_log has one row per part, or per task without parts. A row whose `piece` is NULL is a whole job, and
-- stays one row. Any other job gets a row of its own, and its parts follow as if each were an attempt.
INSERT INTO part_slots VALUES (0), (1), (2);

INSERT INTO log_episodes (run_id, first_job_id, last_job_id, episode)
SELECT run_id, min(job_id), max(job_id), job_code >> 17 FROM job_log WHERE item = 0 GROUP BY run_id, job_code >> 17;

CREATE TEMP VIEW old_parts AS
SELECT *,
       node_code & 3 < 3 AS has_part,
       node_code & 3 < 3 AND (share <> 1 OR piece = 0 AND (
         task_finish_s IS NOT returned_s OR local_share + edge_share + cloud_share <> 1)) AS is_split
FROM job_log WHERE piece NOT NULL;

INSERT INTO task_log (run_id, job_id, job_code, node_code, origin_s, end_ticks, deadline_s, size_bits, work_cycles,
                      reward, queued_ticks, start_ticks, finish_ticks, transfer_energy_j, compute_energy_j, backlog_s,
                      slowdown_s)
SELECT run_id, job_id, job_code & 7 | (job_code >> 3 & 0x3fff) * 0x4000 | iif(piece IS NULL, 24, 0), node_code,
       arrival_s, end_s, deadline_s, size_bits, work_cycles, reward, queued_s, start_s, finish_s,
       iif(piece IS NULL, transfer_energy_j, 0), coalesce(job_energy_j, compute_energy_j), backlog_s, NULL
FROM job_log WHERE item = 0;

INSERT INTO task_log (run_id, job_id, item, job_code, node_code, origin_s, end_ticks, sent_ticks, size_bits, work_cycles,
                      reward, queued_ticks, start_ticks, finish_ticks, transfer_energy_j, compute_energy_j, backlog_s,
                      slowdown_s, task)
SELECT run_id, job_id, item + 1, (piece = 0) * 8 + has_part * 16 + is_split * 64 + 128,
       iif(has_part, node_code & 0x3ffffff, 0), iif(piece, 0, ready_s), iif(piece, returned_s, task_finish_s),
       assigned_s, size_bits, work_cycles, reward, queued_s, start_s, finish_s, transfer_energy_j, compute_energy_j,
       backlog_s, NULL, task
FROM old_parts;

INSERT INTO split_log (run_id, job_id, item, local_code, edge_code, cloud_code, returned_ticks_0)
SELECT run_id, job_id, item + 1, local_share, edge_share, cloud_share, returned_s FROM old_parts WHERE is_split;

INSERT INTO part_details (run_id, job_id, item, attempt, share, task_energy_j, reduced_speed_hz)
SELECT run_id, job_id, item + 1, attempt, share, task_energy_j, reduced_speed_hz FROM old_parts;

DROP VIEW old_parts;
DROP TABLE job_log;

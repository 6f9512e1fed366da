-- One run's servers: all of up to 32, or else 32 sampled evenly by utilization rank.
-- `series` has a utilization and a queue length for each interval. Servers come before devices in `node_rows`.
WITH ranked AS (
  SELECT *, count(*) OVER () AS servers, row_number() OVER (ORDER BY utilization DESC, position) - 1 AS rank
  FROM (SELECT position, node, utilization FROM node_rows WHERE run_id = :first ORDER BY position
        LIMIT (SELECT count(*) FROM servers WHERE study_id = :study AND point = :point)))
SELECT node, utilization, servers,
       coalesce((SELECT time_s FROM load WHERE run_id = :first AND node = r.node ORDER BY time_s LIMIT 1 OFFSET 1),
                (SELECT measured_s / episodes FROM run_totals WHERE run_id = :first)) AS interval_s,
       (SELECT group_concat(printf('%.3g %.3g', utilization, queue_length))
        FROM (SELECT * FROM load WHERE run_id = :first AND node = r.node ORDER BY time_s)) AS series
FROM ranked r WHERE servers <= 32 OR rank = 0 OR rank * 31 / (servers - 1) > (rank - 1) * 31 / (servers - 1)
ORDER BY iif(servers <= 32, position, rank);

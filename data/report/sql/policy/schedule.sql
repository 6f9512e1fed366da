-- The charted job on its 32 busiest nodes. Above 1,000 tasks, those that start in the same 1% of it share a bar.
WITH job AS (
  SELECT count(*) <= 1000 AS is_small, (max(finish_s) - arrival_s) / 100 AS slice_s
  FROM schedule WHERE run_id = :first),
busiest AS (
  SELECT node FROM schedule WHERE run_id = :first GROUP BY node ORDER BY sum(finish_s - start_s) DESC, node LIMIT 32)
SELECT iif(is_small, position, NULL) AS position, iif(is_small, task, NULL) AS task, count(*) AS tasks, node,
       min(start_s) - arrival_s AS start_s, max(finish_s) - arrival_s AS finish_s
FROM job CROSS JOIN schedule WHERE run_id = :first AND node IN busiest
GROUP BY node, iif(is_small, position, CAST((start_s - arrival_s) / slice_s AS INTEGER))
ORDER BY rtrim(node, '0123456789') = 'cloud', rtrim(node, '0123456789'), length(node), node, min(start_s);

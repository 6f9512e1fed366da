-- Histograms of delay, pooled over replications: of all workloads (-1) and, if there are several, of the first 12
SELECT -1 AS position, low_s, high_s, sum(jobs) AS jobs FROM delay_buckets
WHERE run_id IN (SELECT value FROM json_each(:runs))
GROUP BY low_s
UNION ALL
SELECT position, low_s, high_s, sum(jobs) FROM delay_buckets
WHERE run_id IN (SELECT value FROM json_each(:runs)) AND position < 12
  AND EXISTS (SELECT * FROM workload_summary WHERE run_id = :first AND position = 1)
GROUP BY position, low_s ORDER BY position, low_s;

-- The job count of each histogram, with lost jobs but not censored ones. Position -1 is all workloads together.
SELECT -1 AS position, NULL AS workload, sum(jobs - censored) AS jobs FROM run_totals
WHERE run_id IN (SELECT value FROM json_each(:runs))
UNION ALL
SELECT position, workload, sum(jobs - censored) FROM workload_summary
WHERE run_id IN (SELECT value FROM json_each(:runs)) AND position < 12
GROUP BY position;

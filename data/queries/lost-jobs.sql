-- Lost jobs by workload and reason, summed over replications
SELECT sweep, policy, workload, loss_reason, sum(jobs) AS jobs
FROM latest_runs JOIN losses USING (run_id)
GROUP BY point, policy, workload, loss_reason ORDER BY min(run_id - replication), 5 DESC, workload, loss_reason;

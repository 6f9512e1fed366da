-- Mean and longest delay of each source's completed jobs, and its misses; needs --log tasks
SELECT sweep, policy, source, sum(completed) AS completed, sum(late) AS late, sum(lost) AS lost,
       total(mean_delay_s * completed) / sum(completed) AS mean_delay_s, max(max_delay_s) AS max_delay_s
FROM latest_runs JOIN source_summary USING (run_id)
GROUP BY point, policy, source ORDER BY min(run_id - replication), length(source), source;

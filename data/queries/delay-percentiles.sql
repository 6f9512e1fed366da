-- Mean delay, and percentiles of the pooled jobs with 95% intervals, by policy and workload
SELECT sweep, policy, workload, avg(w.mean_delay_s) AS mean_s,
       pooled_delay_s(run_id, 50, position) AS p50_s, pooled_delay_s(run_id, 95, position) AS p95_s,
       pooled_delay_s(run_id, 99, position) AS p99_s, pooled_delay_s(run_id, 99.9, position) AS p999_s,
       max(w.max_delay_s) AS max_s,
       pooled_delay_low_s(run_id, 50, position) AS p50_low_s, pooled_delay_high_s(run_id, 50, position) AS p50_high_s,
       pooled_delay_low_s(run_id, 95, position) AS p95_low_s, pooled_delay_high_s(run_id, 95, position) AS p95_high_s,
       pooled_delay_low_s(run_id, 99, position) AS p99_low_s, pooled_delay_high_s(run_id, 99, position) AS p99_high_s,
       pooled_delay_low_s(run_id, 99.9, position) AS p999_low_s,
       pooled_delay_high_s(run_id, 99.9, position) AS p999_high_s,
       group_concat(DISTINCT overloaded) AS overloaded
FROM latest_runs JOIN run_totals USING (run_id) JOIN workload_summary w USING (run_id)
GROUP BY point, policy, position ORDER BY min(run_id), position;

-- One run's load and delay in each interval, to 4 digits
SELECT start_s, end_s, 1.0 * printf('%.4g', arrivals_per_s) AS arrivals_per_s,
       1.0 * printf('%.4g', throughput_per_s) AS throughput_per_s, arrivals, late, lost, p50_delay_s, p99_delay_s
FROM timeline WHERE run_id = :first ORDER BY start_s;

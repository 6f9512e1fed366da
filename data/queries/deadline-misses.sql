-- Jobs that were late or lost, by policy and workload, summed over replications
SELECT sweep, policy, workload, sum(w.jobs) AS jobs, sum(w.late) AS late, sum(w.dropped) AS dropped,
       sum(w.failed) AS failed, sum(w.unfinished) AS unfinished,
       1 - total(round(w.met_fraction * w.met_fraction_jobs)) / sum(w.met_fraction_jobs) AS missed_fraction,
       sum(w.censored) AS censored, group_concat(DISTINCT overloaded) AS overloaded
FROM latest_runs JOIN run_totals USING (run_id) JOIN workload_summary w USING (run_id)
GROUP BY point, policy, position ORDER BY min(run_id), position;

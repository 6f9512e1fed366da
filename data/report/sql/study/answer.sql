-- The best point and policy: that of a search, or else the cheapest that passes, or else the nearest to passing.
-- Without prices the least energy is best, and without that the earliest point.
WITH verdicts AS (
  SELECT point, policy, sum(verdict = 'fail') AS failure_count, min(verdict = 'pass') AS passes,
         max(coalesce(iif(metric = 'met_fraction', threshold / value, value / threshold), 9e999)) AS worst_ratio
  FROM slo_results WHERE study_id = :study GROUP BY point, policy),
ranked AS (
  SELECT v.point, v.policy FROM verdicts v
  CROSS JOIN planned_runs r ON (r.study_id, r.point, r.policy) = (:study, v.point, v.policy)
  CROSS JOIN run_totals t USING (run_id)
  GROUP BY v.point, v.policy
  ORDER BY passes DESC, failure_count, iif(failure_count, worst_ratio, 0),
           iif(failure_count, avg(t.met_fraction), 0) DESC, avg(cost), avg(total_energy_j), min(run_id)
  LIMIT 1),
best AS (
  SELECT point, policy FROM searches WHERE study_id = :study AND point IS NOT NULL
  UNION ALL SELECT * FROM ranked LIMIT 1)
SELECT point, policy,
       (SELECT 3600 * sum(cost) / sum(measured_s) FROM summary s
        WHERE (s.study_id, s.point, s.policy) = (:study, best.point, best.policy)) AS cost_per_hour
FROM best;

-- The results of the first 12 objectives, at each point and policy
SELECT point, policy, workload, metric, threshold, value, low, high, verdict FROM slo_results
WHERE study_id = :study
  AND (workload, metric) IN (SELECT workload, metric FROM slo_limits WHERE study_id = :study AND position < 12);

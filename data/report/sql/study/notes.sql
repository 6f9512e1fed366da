-- Failures, then warnings: the first of each policy and point
SELECT status, point, policy, min(run_id) AS run_id, count(*) AS runs, message, count(*) OVER () AS notes
FROM planned_runs WHERE study_id = :study AND message IS NOT NULL
GROUP BY status, point, policy ORDER BY status = 'done', min(run_id) LIMIT 12;

-- The configuration of the study, and its run counts
SELECT scenario, scenario_text, overrides, policies, log, version, started_at, min(network) AS network,
       count(*) AS runs, count(jobs) AS done, count(DISTINCT replication) AS replications, sum(jobs) AS jobs,
       sum(tasks) AS tasks, EXISTS (SELECT 1 FROM trace_splits WHERE study_id = :study) AS has_trace_split
FROM studies JOIN planned_runs USING (study_id) LEFT JOIN run_totals USING (run_id) WHERE study_id = :study;

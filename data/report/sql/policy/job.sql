-- The job of the schedule chart
SELECT job_id, workload, count(*) AS tasks, count(DISTINCT node) AS nodes, max(finish_s) - arrival_s AS length_s
FROM schedule WHERE run_id = :first GROUP BY run_id;

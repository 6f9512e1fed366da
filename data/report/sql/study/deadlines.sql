-- The deadlines of the first 12 workloads, at every point
SELECT point, workload, deadline_s FROM workload_deadlines WHERE study_id = :study AND position < 12;

-- The 20 completed jobs with the longest delay; needs --log tasks
SELECT sweep, policy, replication, job_id, workload, source, arrival_s, jobs.delay_s, status, run_id
FROM (SELECT run_id, job_id, delay_s FROM jobs WHERE run_id IN (SELECT run_id FROM latest_runs) AND delay_s IS NOT NULL
      ORDER BY delay_s DESC LIMIT 20)
CROSS JOIN jobs USING (run_id, job_id) CROSS JOIN latest_runs USING (run_id)
ORDER BY jobs.delay_s DESC, run_id, job_id;

-- Every study in the database, and how many of its runs are done
SELECT study_id, scenario, started_at, overrides, count(*) AS runs, sum(status = 'done') AS done,
       sum(status = 'failed') AS failed
FROM studies JOIN planned_runs USING (study_id) GROUP BY study_id;

-- Faults, empty batteries and handovers per run
WITH runs AS (SELECT *, count(*) OVER (PARTITION BY point, policy) AS run_count FROM latest_runs)
SELECT sweep, policy, kind, total(incidents) / run_count AS incidents
FROM runs JOIN incident_counts USING (run_id)
GROUP BY point, policy, kind ORDER BY min(run_id - replication), kind;

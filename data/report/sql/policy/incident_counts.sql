-- Faults, empty batteries and handovers, as means over replications
SELECT kind, 1.0 * sum(incidents) / json_array_length(:runs) AS per_run
FROM incident_counts WHERE run_id IN (SELECT value FROM json_each(:runs)) GROUP BY kind;

-- Busy time, utilization and energy of each edge and cloud server
SELECT sweep, policy, node, avg(busy_s) AS busy_s, avg(utilization) AS utilization, avg(energy_j) AS energy_j
FROM latest_runs JOIN nodes USING (run_id) WHERE tier <> 'local'
GROUP BY point, policy, node ORDER BY min(run_id), tier DESC, length(node), node;

-- Mean queueing time, computation time and time lost to sharing on each node; needs --log tasks
SELECT sweep, policy, node, sum(parts) AS parts, total(mean_wait_s * parts) / sum(parts) AS wait_s,
       total(mean_compute_s * parts) / sum(parts) AS compute_s,
       total(mean_slowdown_s * parts) / sum(parts) AS slowdown_s
FROM latest_runs JOIN node_summary USING (run_id)
GROUP BY point, policy, node ORDER BY min(run_id - replication), tier, length(node), node;

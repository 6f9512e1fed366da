-- Each tier's share of the tasks, their energy, and its nodes' energy with idle power
SELECT sweep, policy, tier, avg(share) AS share, avg(transfer_energy_j) AS transfer_energy_j,
       avg(compute_energy_j) AS compute_energy_j, avg(node_energy_j) AS node_energy_j
FROM latest_runs JOIN tier_summary USING (run_id)
GROUP BY point, policy, tier ORDER BY min(run_id), tier DESC;

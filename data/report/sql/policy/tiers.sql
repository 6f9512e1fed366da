-- Means over replications, by tier
SELECT tier, avg(share) AS share, avg(transfer_energy_j + compute_energy_j) AS energy_j,
       avg(mean_upload_s) AS upload_s, avg(mean_wait_s) AS wait_s, avg(mean_compute_s) AS compute_s,
       avg(mean_download_s) AS download_s
FROM tier_summary WHERE run_id IN (SELECT value FROM json_each(:runs)) GROUP BY tier ORDER BY tier DESC;

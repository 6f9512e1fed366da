-- Mean upload, queueing, computation and download time of a part, by tier
SELECT sweep, policy, tier, avg(mean_upload_s) AS upload_s, avg(mean_wait_s) AS wait_s,
       avg(mean_compute_s) AS compute_s, avg(mean_download_s) AS download_s
FROM latest_runs JOIN tier_summary USING (run_id) WHERE parts > 0
GROUP BY point, policy, tier ORDER BY min(run_id), tier DESC;

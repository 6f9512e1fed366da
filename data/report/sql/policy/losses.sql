-- The lost jobs by reason, over the replications
SELECT loss_reason, sum(jobs) AS jobs FROM losses WHERE run_id IN (SELECT value FROM json_each(:runs))
GROUP BY loss_reason ORDER BY 2 DESC;

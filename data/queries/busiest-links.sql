-- The 20 link directions with the highest utilization
WITH runs AS (SELECT *, count(*) OVER (PARTITION BY point, policy) AS run_count FROM latest_runs)
SELECT sweep, policy, link, direction, total(utilization) / run_count AS utilization, total(bits) / run_count AS bits,
       1.0 * sum(drops) / run_count AS drops
FROM runs JOIN links USING (run_id) WHERE links.bits > 0
GROUP BY point, policy, link, direction ORDER BY 5 DESC, 6 DESC LIMIT 20;

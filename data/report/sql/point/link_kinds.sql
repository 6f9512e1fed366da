-- Counts of identical links of an explicit graph. A row without a name is a mesh.
SELECT min(position) AS position, coalesce(link, 'mesh') AS first_link, rate_bps, latency_s,
       sum(iif(link IS NULL, (other_vertex - vertex + 1) * (other_vertex - vertex) / 2, 1)) AS links
FROM wired_links WHERE study_id = :study AND point = :point
GROUP BY rate_bps, latency_s ORDER BY min(position) LIMIT 30;

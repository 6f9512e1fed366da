-- The meshes of an explicit graph, and up to 6,000 of its links that do not end at a cell after the first 2,000
WITH last AS (SELECT max(cell) AS cell FROM cells WHERE study_id = :study AND point = :point)
SELECT link, vertex, other_vertex, rate_bps, latency_s FROM last CROSS JOIN wired_links
WHERE study_id = :study AND point = :point
  AND (link IS NULL OR (vertex NOT BETWEEN 2000 AND cell AND other_vertex NOT BETWEEN 2000 AND cell))
ORDER BY link IS NOT NULL, position LIMIT 6000;

-- One run's busy fraction of the cores in each of the first 2,000 cells, and of the cloud's at each vertex
SELECT iif(s.tier = 'edge', cell, NULL) AS cell, iif(s.tier = 'cloud', vertex, NULL) AS vertex,
       sum(utilization * cores) / sum(cores) AS utilization
FROM servers s JOIN node_rows n ON n.run_id = :first AND n.position = s.position
WHERE study_id = :study AND point = :point AND (s.tier = 'cloud' OR cell < 2000)
GROUP BY 1, 2 HAVING sum(utilization) > 0 LIMIT 4000;

-- Up to 6,000 MEC links, with the positions of their ends
SELECT l.cell, l.other_cell, rate_bps, latency_s, a.x_m, a.y_m, b.x_m AS other_x_m, b.y_m AS other_y_m
FROM mec_links l
LEFT JOIN cells a ON (a.study_id, a.point, a.cell) = (l.study_id, l.point, l.cell)
LEFT JOIN cells b ON (b.study_id, b.point, b.cell) = (l.study_id, l.point, l.other_cell)
WHERE l.study_id = :study AND l.point = :point ORDER BY l.cell, l.other_cell LIMIT 6000;

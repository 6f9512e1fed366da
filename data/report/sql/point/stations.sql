-- A uniform sample of up to 2,000 stations that have positions
SELECT cell, name, round(x_m, 1) AS x_m, round(y_m, 1) AS y_m, range_m FROM cells
WHERE study_id = :study AND point = :point AND x_m IS NOT NULL
  AND cell % (SELECT max(cell) / 2000 + 1 FROM cells WHERE study_id = :study AND point = :point) = 0;

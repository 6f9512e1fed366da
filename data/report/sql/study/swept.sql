-- The swept values of every point
SELECT point, path, value, number FROM settings WHERE study_id = :study AND swept ORDER BY point, position;

-- The cloud servers at each vertex. In format 1, the vertex is NULL.
SELECT vertex, min(group_name) AS group_name, count(*) AS servers FROM servers
WHERE study_id = :study AND point = :point AND tier = 'cloud' GROUP BY vertex LIMIT 2000;

-- Counts of identical servers; the cloud comes first
SELECT min(position) AS position, node AS first_server, count(*) AS servers, tier, group_name, cores, speed_hz
FROM servers WHERE study_id = :study AND point = :point
GROUP BY tier, group_name, cores, speed_hz ORDER BY tier, min(position) LIMIT 30;

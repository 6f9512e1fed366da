-- The cloud behind the uplinks of an explicit graph, and its first 2,000 switches
SELECT vertex, name, kind, latitude_deg, longitude_deg, sum(kind = 'switch') OVER () AS all_switches FROM vertices
WHERE study_id = :study AND point = :point AND kind <> 'cell' ORDER BY kind, vertex LIMIT 2001;

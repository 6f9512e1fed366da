-- The first 500 faults and repairs of a run's first episode, with the position of the station of a server or a link.
-- Taking the limit from the counts avoids a scan of all handovers.
WITH faults AS (
  SELECT position, episode, time_s, kind, coalesce(node, link) AS resource FROM incident_rows
  WHERE run_id = :first AND kind <> 'handover' ORDER BY position
  LIMIT (SELECT min(500, total(incidents)) FROM incident_counts WHERE run_id = :first AND kind <> 'handover'))
SELECT time_s, kind, resource, x_m, y_m FROM faults f
LEFT JOIN cells c ON c.study_id = :study AND c.point = :point AND c.cell = CASE rtrim(resource, '0123456789')
  WHEN 'radio' THEN CAST(substr(resource, 6) AS INTEGER)
  WHEN 'uplink' THEN CAST(substr(resource, 7) AS INTEGER)
  WHEN 'edge' THEN (SELECT cell FROM servers s
                    WHERE study_id = :study AND point = :point AND s.position = CAST(substr(resource, 5) AS INTEGER)) END
WHERE episode = 0 ORDER BY f.position;

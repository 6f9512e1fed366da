-- The busier direction of one run's 8,000 busiest links, without the radios and uplinks of cells after the first 2,000
SELECT link, max(utilization) AS utilization FROM link_rows
WHERE run_id = :first AND utilization > 0
  AND NOT (rtrim(link, '0123456789') IN ('radio', 'uplink') AND CAST(ltrim(link, 'radiouplnk') AS INTEGER) >= 2000)
GROUP BY link ORDER BY 2 DESC, min(position) LIMIT 8000;

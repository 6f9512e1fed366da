-- Counts of identical cells
SELECT min(cell) AS first_cell, name AS first_name, count(*) AS cells, devices, servers, radio_bps, radio_latency_s,
       uplink_bps, uplink_latency_s, sum(count(*)) OVER () AS all_cells
FROM cells WHERE study_id = :study AND point = :point
GROUP BY devices, servers, radio_bps, radio_latency_s, uplink_bps, uplink_latency_s ORDER BY min(cell) LIMIT 30;

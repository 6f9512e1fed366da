-- The first 2,000 cells, for the graph
SELECT cell, name, coalesce(vertex, cell) AS vertex, round(x_m, 1) AS x_m, round(y_m, 1) AS y_m, devices, servers,
       radio_latency_s IS NOT NULL AS has_radio, channel, uplink_bps, uplink_latency_s
FROM cells WHERE study_id = :study AND point = :point AND cell < 2000 ORDER BY cell;

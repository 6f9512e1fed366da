-- A uniform sample of about 1,000 handovers of the point's first run
SELECT node, round(x_m, 1) AS x_m, round(y_m, 1) AS y_m FROM incident_rows
WHERE run_id = :first AND kind = 'handover'
  AND position % (SELECT count(*) / 1000 + 1 FROM incident_rows WHERE run_id = :first) = 0;

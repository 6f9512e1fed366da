-- One run's 10 busiest link directions
SELECT link, direction, utilization, bits FROM link_rows WHERE run_id = :first AND utilization > 0
ORDER BY utilization DESC, position LIMIT 10;

-- The views and tables that you can query, with their columns
SELECT name AS view, (SELECT group_concat(name, ' ') FROM pragma_table_info(s.name)) AS columns
FROM sqlite_schema s
WHERE type IN ('view', 'table') AND name NOT GLOB '*_rows' AND name NOT GLOB '*_log' AND name NOT GLOB 'log_*'
  AND name NOT GLOB 'part_*' AND name NOT GLOB '*_parts'
  AND name NOT IN ('planned_runs', 'settings', 'run_totals', 'delay_buckets', 'loss_counts', 'loss_reasons', 'node_waits',
                   'slo_limits', 'slo_samples', 'slo_buckets', 'slo_verdicts')
ORDER BY name;

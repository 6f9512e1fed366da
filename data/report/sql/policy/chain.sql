-- The critical chain of a job of up to 1,000 tasks: the last task to finish, its last predecessor, and so on
WITH RECURSIVE tasks AS (
  SELECT position, finish_s FROM schedule WHERE run_id = :first
    AND NOT EXISTS (SELECT * FROM schedule WHERE run_id = :first AND position = 1000)),
latest AS MATERIALIZED (
  SELECT to_position, from_position, max(finish_s)
  FROM tasks CROSS JOIN schedule_edges ON run_id = :first AND from_position = position GROUP BY to_position),
chain(position) AS (
  SELECT * FROM (SELECT position FROM tasks ORDER BY finish_s DESC, position DESC LIMIT 1)
  UNION SELECT from_position FROM chain JOIN latest ON to_position = position)
SELECT position FROM chain;

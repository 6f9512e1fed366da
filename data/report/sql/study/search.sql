-- The outcome of `mecsim optimize`
SELECT minimize, point_count, policy_count, status, value, low, high, run_count, notes FROM searches
WHERE study_id = :study;

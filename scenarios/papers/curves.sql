SELECT sweep || ' ' || policy || ' ' AS curve, episode,
       avg(train_reward) AS train, min(train_reward) AS train_lowest, max(train_reward) AS train_highest,
       avg(test_reward) AS test, min(test_reward) AS test_lowest, max(test_reward) AS test_highest
FROM latest_runs JOIN training USING (run_id) GROUP BY point, policy, episode
UNION ALL
-- A level line: the best reward that an episode of the final evaluation allows
SELECT sweep || ' optimum ', episode, NULL, NULL, NULL, avg(reward_bound * jobs / episodes), NULL, NULL
FROM latest_runs JOIN summary USING (run_id, point)
JOIN (SELECT DISTINCT point, episode FROM latest_runs JOIN training USING (run_id)) USING (point)
GROUP BY point, episode
ORDER BY curve, episode

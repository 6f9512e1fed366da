-- Training and validation reward by episode, with the range over replications
SELECT sweep, policy, episode, avg(train_reward) AS train_reward, avg(test_reward) AS test_reward,
       min(test_reward) AS lowest, max(test_reward) AS highest
FROM latest_runs JOIN training USING (run_id)
GROUP BY point, policy, episode ORDER BY min(run_id), episode;

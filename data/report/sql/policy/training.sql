-- The learning curve, with its range over replications
SELECT episode, avg(test_reward) AS test_reward, min(test_reward) AS test_lowest, max(test_reward) AS test_highest,
       avg(train_reward) AS train_reward, min(train_reward) AS train_lowest, max(train_reward) AS train_highest
FROM training WHERE run_id IN (SELECT value FROM json_each(:runs)) GROUP BY episode;

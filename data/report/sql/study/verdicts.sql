-- The verdict of each point and policy over all its objectives
SELECT point, policy, iif(max(verdict = 'fail'), 'fail', iif(min(verdict = 'pass'), 'pass', 'inconclusive')) AS verdict,
       max(reason) AS reason, max(replications) AS replications
FROM slo_results WHERE study_id = :study GROUP BY point, policy;

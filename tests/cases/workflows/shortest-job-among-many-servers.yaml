# Of 21 tasks, one runs on the fast server, 19 run on the slow ones, and the last waits 1 s for the fast one.
# expect: SELECT delay_s, count(*) FROM jobs GROUP BY 1 ORDER BY 1 => 1 1 2 1 4 19
cells:
  - edge: [{name: slow, count: 19, speed: 1 GHz}, {name: fast, speed: 4 GHz}]
workloads:
  - from: controller
    arrivals: {at: [0s, 0s, 0s, 0s, 0s, 0s, 0s, 0s, 0s, 0s, 0s, 0s, 0s, 0s, 0s, 0s, 0s, 0s, 0s, 0s, 0s]}
    task: {work: 4 Gcycles}
policies: [shortest-job]

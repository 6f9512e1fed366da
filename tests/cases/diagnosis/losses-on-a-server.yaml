# Job 0 holds the core until its timeout at 2 s, so job 1 finds the queue full. The others arrive at an idle server.
# expect: SELECT status, loss_reason, end_s FROM jobs ORDER BY job_id => failed timeout 2 dropped queue_limit 1 dropped deadline 11 dropped drop_early 20 failed fault 31 unfinished stop 41
# expect: SELECT loss_reason, jobs FROM losses ORDER BY 1 => deadline 1 drop_early 1 fault 1 queue_limit 1 stop 1 timeout 1
stop: 41 s
cells: [{edge: {speed: 1 GHz, queue_limit: 0}}]
workloads:
  - {from: controller, arrivals: {at: [0 s, 1 s]}, timeout: 2 s, task: {work: 5 Gcycles}}
  - {from: controller, arrivals: {at: [10 s]}, deadline: 1 s, on_deadline: drop, task: {work: 5 Gcycles}}
  - {from: controller, arrivals: {at: [20 s]}, deadline: 1 s, on_deadline: drop_early, task: {work: 5 Gcycles}}
  - {from: controller, arrivals: {at: [30 s, 40 s]}, task: {work: 5 Gcycles}}
faults: [{node: edge0, at: 31 s, for: 1 s}]
policies: [edge]

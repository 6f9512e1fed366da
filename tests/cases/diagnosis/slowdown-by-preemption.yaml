# The urgent task suspends the other for 1 s. Neither a queue nor a reduced speed is a slowdown.
# expect: SELECT wait_s, compute_s, slowdown_s FROM parts ORDER BY job_id => 0 5 1 0 1 0 3 1 0
cells: [{edge: {speed: 2 GHz, min_speed: 1 GHz, sharing: priority, preemptive: true}}]
workloads:
  - {from: controller, arrivals: {at: [0 s]}, task: {work: 4 Gcycles, speed: 1 GHz}}
  - {from: controller, priority: 1, arrivals: {at: [1 s]}, task: {work: 2 Gcycles}}
  - {from: controller, arrivals: {at: [2 s]}, task: {work: 2 Gcycles}}
policies: [edge]

# The shorter job waits for edge0, which is busy until 4 s. That does not block the longer job from running on edge1.
# expect: SELECT delay_s FROM jobs ORDER BY job_id => 4 4 2
cells:
  - edge: {count: 2, speed: 1 GHz}
workloads:
  - {name: busy, from: controller, task: {work: 4 Gcycles, pin: edge0}}
  - {name: pinned, from: controller, arrivals: {at: [1 s]}, task: {work: 1 Gcycles, pin: edge0}}
  - {name: free, from: controller, arrivals: {at: [1 s]}, task: {work: 2 Gcycles}}
policies: [shortest-job]

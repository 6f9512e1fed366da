# Both tasks have half the core in the first slot, though the first needs 0.2 s of it. The second then has 0.6 s left.
# The third arrives at the next boundary, 1 s, and the two get 0.5 s in each slot, so both need two more.
# expect: SELECT finish_s FROM jobs ORDER BY job_id => 1 3 3
slot: 1 s
cells: [{edge: {speed: 1 GHz, sharing: fair}}]
workloads:
  - {from: controller, task: {work: 0.2 Gcycles}}
  - {from: controller, task: {work: 1.1 Gcycles}}
  - {from: controller, arrivals: {at: [0.3 s]}, task: {work: 0.9 Gcycles}}
policies: [edge]

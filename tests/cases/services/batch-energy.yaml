# The batch takes (4 + 1 + 3) s at 10 W, and its tasks divide the 80 J as 1 to 3.
# expect: SELECT compute_energy_j, batch_size FROM parts ORDER BY job_id => 20 2 60 2
services: [{name: detector, preload: edge, batching: {max_size: 2, fixed_work: 4 Gcycles}}]
cells: [{edge: {speed: 1 GHz, busy_power: 10 W}}]
workloads:
  - {from: controller, task: {service: detector, work: 1 Gcycles}}
  - {from: controller, task: {service: detector, work: 3 Gcycles}}
policies: [edge]

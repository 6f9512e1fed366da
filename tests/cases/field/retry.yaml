# The task fails at 3 s and restarts on the other server at 4 s. It is charged the energy of both attempts.
# expect: SELECT status, delay_s, energy_j FROM jobs ORDER BY run_id => done 14 1300 done 14 1300
faults: [{node: edge0, at: 3 s}]
cells:
  - edge: {count: 2, speed: 1 GHz, busy_power: 100 W}
workloads:
  - {name: w, from: controller, retries: 1, retry_delay: 1 s, task: {work: 10 Gcycles}}
policies: [edge, heft]

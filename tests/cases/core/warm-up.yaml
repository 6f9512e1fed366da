# The first task runs from 0 to 4 s, so 1 s of it is after the warm-up. Only the second job is summarised.
# expect: SELECT count(*) FROM jobs => 2
# expect: SELECT jobs, mean_delay_s, task_energy_j, total_energy_j FROM summary => 1 4 80 170
# expect: SELECT busy_s, utilization FROM nodes => 5 0.7142857
duration: 10 s
warmup: 3 s
cells:
  - edge: {speed: 1 GHz, idle_power: 10 W, busy_power: 30 W}
workloads:
  - {name: w, from: controller, arrivals: {at: [0 s, 5 s]}, task: {work: 4 Gcycles}}
policies: [edge]

# Up for 30 s of every 40, on average.
# expect: SELECT energy_j FROM nodes => 750000 within 2%
duration: 1e6 s
faults: [{node: edge0, mean_time_to_failure: 30 s, mean_time_to_repair: 10 s}]
cells:
  - edge: {speed: 1 GHz, idle_power: 1 W}
workloads:
  - {name: w, from: controller, task: {work: 0 cycles}}
policies: [edge]

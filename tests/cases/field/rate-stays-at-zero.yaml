# The rate stays at 0, so the episode ends at its duration with the job unfinished.
# expect: SELECT status FROM jobs => unfinished
# expect: SELECT sum(bits) FROM links => 8e6
# expect: SELECT total_energy_j FROM summary => 50
duration: 5 s
cells:
  - devices: {speed: 1 GHz}
    radio: {rate: {trace: dead.csv, repeat: false}}
    edge: {speed: 1 GHz, idle_power: 10 W}
workloads:
  - {name: w, task: {size: 3 MB, work: 0 cycles}}
policies: [edge]

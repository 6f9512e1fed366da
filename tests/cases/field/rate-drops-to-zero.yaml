# 1 MB is sent in the first second, nothing in the next two, and 2 MB in the fourth.
# expect: SELECT delay_s FROM jobs => 4
# expect: SELECT max(utilization) FROM links => 1
cells:
  - devices: {speed: 1 GHz}
    radio: {rate: {trace: outage.csv}}
    edge: {speed: 1 GHz, idle_power: 10 W}
workloads:
  - {name: w, task: {size: 3 MB, work: 0 cycles}}
policies: [edge]

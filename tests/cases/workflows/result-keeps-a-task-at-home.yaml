# The edge server would compute the task in 1 s, but the result download takes 5 s. The device needs 4 s. No split is
# faster.
# expect: SELECT DISTINCT mean_delay_s, delay_bound_s FROM summary => 4 4
cells:
  - devices: {speed: 1 GHz}
    radio: {rate: 8 Mbps}
    edge: {speed: 4 GHz}
workloads:
  - task: {work: 4 Gcycles, result: 5 MB}
policies: [heft, peft]

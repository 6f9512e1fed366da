# A local gigacycle takes 4 J at 2 GHz and 0.25 J at 500 MHz, and 1 J on the edge. At full speed the edge is cheaper.
# At 500 MHz the device computes half of the task by the deadline: 0.125 J + 0.5 J.
# expect: SELECT delay_s, energy_j FROM jobs => 1 0.625
cells:
  - devices: {speed: 2 GHz, speed_levels: [500 MHz, 2 GHz], capacitance: 1e-27}
    radio: {rate: 100 Mbps}
    edge: {speed: 10 GHz, energy: 1 nJ/cycle}
workloads: [{deadline: 1 s, task: {work: 1 Gcycles}}]
policies: [greedy]

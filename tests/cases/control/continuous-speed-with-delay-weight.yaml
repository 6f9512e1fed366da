# The cost 1e-18 f^2 + 2e9 / f is lowest at f = 1 GHz, where it is 1 + 2.
# expect: SELECT delay_s, energy_j, reward FROM tasks => 1 1 -3
objective: {deadline: 0, energy: 1, delay: 2, normalize: false}
cells: [{devices: {speed: 3 GHz, min_speed: 100 MHz, capacitance: 1e-27}}]
workloads: [{task: {work: 1 Gcycles}}]
policies: [greedy]

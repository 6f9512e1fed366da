# Two whole slots fit before the deadline, so the speed is 500 MHz: 1e9 cycles x 1e-27 x (5e8)^2.
# expect: SELECT status, delay_s, energy_j FROM jobs => done 2 0.25
slot: 1 s
cells: [{devices: {speed: 2 GHz, min_speed: 100 MHz, capacitance: 1e-27}}]
workloads: [{deadline: 2.5 s, task: {work: 1 Gcycles}}]
policies: [{name: local, speed: deadline}]

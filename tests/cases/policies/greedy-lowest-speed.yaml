# The split is computed for the lowest speed: 1 GHz and 3 GHz finish together after 0.25 s.
# expect: SELECT delay_s FROM jobs => 0.25
cells: [{devices: {speed: 3 GHz, speed_levels: [1 GHz, 3 GHz]}, radio: {rate: 100 Mbps}, edge: {speed: 3 GHz}}]
workloads: [{task: {work: 1 Gcycles}}]
policies: [{name: greedy, speed: lowest}]

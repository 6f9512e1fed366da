# With a quarter of the radio the whole task takes 4.002 s on the edge, and 2 s on the device.
# expect: SELECT edge_share FROM tasks => 0.333222 within 0.1%
cells: [{devices: {speed: 1 MHz}, radio: {rate: 8 Mbps}, edge: {speed: 1 GHz}}]
workloads: [{task: {size: 1 MB, work: 2 Mcycles, bandwidth_share: 0.25}}]
policies: [greedy]

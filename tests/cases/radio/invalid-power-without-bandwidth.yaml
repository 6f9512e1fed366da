# refuse: transmit_power bandwidth
cells: [{devices: {speed: 1 GHz, transmit_power: 1 W}, radio: {rate: 1 Mbps}, edge: {speed: 1 GHz}}]  # here
workloads: [{task: {size: 1 MB, work: 1 Mcycles}}]
policies: [edge]

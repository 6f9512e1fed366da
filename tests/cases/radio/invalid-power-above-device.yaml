# refuse: transmit_power most
cells: [{positions: {at: [0 m, 0 m]}, devices: {speed: 1 GHz}, edge: {speed: 1 GHz}, radio: {bandwidth: 1 MHz, transmit_power: 1 W}}]
workloads: [{task: {size: 1 MB, work: 1 Mcycles, transmit_power: 2 W}}]  # here
policies: [edge]

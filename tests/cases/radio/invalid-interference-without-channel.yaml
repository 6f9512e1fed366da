# refuse: interference channel
cells: [{positions: {at: [0 m, 0 m]}, devices: {speed: 1 GHz}, edge: {speed: 1 GHz}, radio: {bandwidth: 1 MHz, interference: full_buffer}}]  # here
workloads: [{task: {size: 1 MB, work: 1 Mcycles}}]
policies: [edge]

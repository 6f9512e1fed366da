# refuse: channel bandwidth
cells: [{positions: {at: [0 m, 0 m]}, devices: {speed: 1 GHz}, edge: {speed: 1 GHz}, radio: {rate: 1 Mbps, channel: 1}}]  # here
workloads: [{task: {size: 1 MB, work: 1 Mcycles}}]
policies: [edge]

# refuse: per_device flow
network: ns3
cells: [{positions: {at: [0 m, 0 m]}, devices: {speed: 1 GHz}, edge: {speed: 1 GHz}, radio: {rate: 1 Mbps, sharing: per_device}}]  # here
workloads: [{task: {size: 1 MB, work: 1 Mcycles}}]
policies: [edge]

# refuse: bandwidth_share flow
network: ns3
cells: [{positions: {at: [0 m, 0 m]}, devices: {speed: 1 GHz}, edge: {speed: 1 GHz}, radio: {rate: 1 Mbps}}]
workloads: [{task: {size: 1 MB, work: 1 Mcycles, bandwidth_share: 0.5}}]  # here
policies: [edge]

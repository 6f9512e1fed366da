# The device pays 2 J locally, or 0.8 J to upload. The server's 5 J and the uplink do not count, so greedy offloads.
# expect: SELECT edge_share + cloud_share, reward FROM tasks => 1 -0.4
# expect: SELECT reward_bound FROM summary => -0.4
objective: {deadline: 0, energy_scope: device}
cells:
  - devices: {speed: 1 GHz, energy: 2 nJ/cycle}
    radio: {rate: 8 Mbps, energy: 100 nJ/bit}
    uplink: {rate: 8 Mbps, energy: 900 nJ/bit}
cloud: {speed: 2 GHz, energy: 5 nJ/cycle}
workloads: [{task: {size: 1 MB, work: 1 Gcycles}}]
policies: [greedy]

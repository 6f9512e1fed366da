# Shares x, y, z finish at 12x, 0.5 + (1 + 3)y and 1 + (1 + 1)z seconds. In the optimal split all finish at 1.95 s.
# expect: SELECT delay_bound_s, mean_delay_s FROM summary => 1.95 1.95
cells:
  - devices: {speed: 1 GHz}
    radio: {rate: 8 Mbps, latency: 0.5 s, sharing: none}
    edge: {speed: 4 GHz}
    uplink: {rate: 1 Gbps, latency: 0.5 s}
cloud: {speed: 12 GHz}
workloads:
  - task: {size: 1 MB, work: 12 Gcycles}
policies: [{name: split, local: 0.1625, edge: 0.3625, cloud: 0.475}]

# One cell with many devices, and three neighbours with few. The first cell's server is overloaded, while the others,
# one MEC link away, are mostly idle. `edge_scope: reachable` lets tasks use them.
duration: 300 s
episodes: 5
replications: 3
cells:
  - devices: {count: 24, speed: 1 GHz, energy: 20 nJ/bit}
    radio: &radio {rate: 1 Gbps, latency: 2 ms, energy: 10 nJ/bit}
    edge: &edge {speed: 4 GHz, cores: 2, energy: 40 nJ/bit}
    uplink: &uplink {rate: 20 Mbps, latency: 40 ms, energy: 30 nJ/bit}
  - count: 3
    devices: {count: 2, speed: 1 GHz, energy: 20 nJ/bit}
    radio: *radio
    edge: *edge
    uplink: *uplink
mec_links: {rate: 1 Gbps, latency: 2 ms, energy: 5 nJ/bit}
cloud: {speed: 20 GHz, energy: 80 nJ/bit, sharing: none}
workloads:
  - name: frame
    arrivals: {poisson: 0.3/s}
    deadline: {uniform: [300 ms, 1.5 s]}
    task: {size: {uniform: [1 MB, 5 MB]}, work: 100 cycles/bit, result: 100 kB}
policies:
  - greedy
  - {name: greedy, label: greedy-reachable, edge_scope: reachable}
  - marginal-cost
  - hierarchical
  - {name: hierarchical, label: hierarchical-reachable, edge_scope: reachable}

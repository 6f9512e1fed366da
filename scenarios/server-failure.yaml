# One factory hall's server is down for two minutes. Its tasks are retried, and the other halls' servers take its load.
duration: 300 s
replications: 3
faults:
  - {node: edge0, at: 100 s, for: 120 s}
cells:
  - count: 3
    devices: {count: 20, speed: 500 MHz}
    radio: {rate: 300 Mbps, latency: 1 ms}
    edge: {speed: 3 GHz, cores: 4, idle_power: 60 W, busy_power: 160 W}
mec_links: {layout: ring, rate: 1 Gbps, latency: 0.5 ms}
workloads:
  - name: inspection
    arrivals: {periodic: 250 ms}
    deadline: 200 ms
    on_deadline: drop
    retries: 1
    task: {size: 100 kB, work: {uniform: [50 Mcycles, 130 Mcycles]}, result: 1 kB}
policies:
  - edge
  - {name: edge, label: edge-reachable, edge_scope: reachable}
  - least-loaded

# A ring of cells, in which each task may run on any edge server.
duration: 2.5 s
cells:
  - count: 100
    devices: {count: 10, speed: 1 GHz, energy: 1 nJ/cycle}
    radio: {rate: 100 Mbps, latency: 2 ms}
    edge: {speed: 4 GHz, cores: 2, sharing: fifo}
    uplink: {rate: 100 Mbps, latency: 20 ms}
cloud: {speed: 10 GHz, cores: 100}
mec_links: {layout: ring, rate: 1 Gbps, latency: 1 ms}
workloads:
  - name: w
    arrivals: {poisson: 0.8/s}
    deadline: 1 s
    task: {size: {uniform: [100 kB, 500 kB]}, work: {uniform: [300 Mcycles, 1.2 Gcycles]}, result: 20 kB}
policies: [{name: edge, edge_scope: reachable}]

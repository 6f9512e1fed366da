# HEFT plans DAGs over the 1,000 edge servers of a mesh.
duration: 1 s
cells:
  - count: 1000
    devices: {count: 10, speed: 1 GHz, energy: 1 nJ/cycle}
    radio: {rate: 100 Mbps, latency: 2 ms}
    edge: {speed: 4 GHz, cores: 2, sharing: fifo}
    uplink: {rate: 100 Mbps, latency: 20 ms}
cloud: {speed: 10 GHz, cores: 1000}
mec_links: {layout: mesh, rate: 1 Gbps, latency: 1 ms}
workloads:
  - name: w
    arrivals: {poisson: 0.035/s}
    deadline: 5 s
    dag: {random: {tasks: 20, edge_probability: 0.15, work: {uniform: [300 Mcycles, 1.2 Gcycles]}, data: {uniform: [10 kB, 300 kB]}}}
policies: [heft]

# Each task goes to the least loaded of 10,000 servers.
duration: 0.25 s
cells:
  - count: 10000
    devices: {count: 10, speed: 1 GHz, energy: 1 nJ/cycle}
    radio: {rate: 100 Mbps, latency: 2 ms}
    edge: {speed: 4 GHz, cores: 2, sharing: fifo}
    uplink: {rate: 100 Mbps, latency: 20 ms}
cloud: {speed: 10 GHz, cores: 10000}
mec_links: {layout: mesh, rate: 1 Gbps, latency: 1 ms}
workloads:
  - name: w
    arrivals: {poisson: 0.8/s}
    deadline: 1 s
    task: {size: {uniform: [100 kB, 500 kB]}, work: {uniform: [300 Mcycles, 1.2 Gcycles]}, result: 20 kB}
policies: [least-loaded]

# Each task has three parts. It measures the size of the task log.
duration: 1250 s
cells:
  - count: 10
    devices: {count: 10, speed: 1 GHz, energy: 1 nJ/cycle}
    radio: {rate: 100 Mbps, latency: 2 ms}
    edge: {speed: 4 GHz, cores: 2, sharing: fifo}
    uplink: {rate: 100 Mbps, latency: 20 ms}
cloud: {speed: 10 GHz, cores: 10}
mec_links: {layout: mesh, rate: 1 Gbps, latency: 1 ms}
workloads:
  - name: w
    arrivals: {poisson: 0.8/s}
    deadline: 1 s
    task: {size: {uniform: [100 kB, 500 kB]}, work: {uniform: [300 Mcycles, 1.2 Gcycles]}, result: 20 kB}
policies: [{name: split, local: 0.1, edge: 0.6, cloud: 0.3}]

# 1,600 devices upload at once, each at its own rate, over one radio and a slower uplink.
cells:
  - count: 1
    positions: {grid: 300 m}
    radio: {bandwidth: 40 MHz, latency: 2 ms, shadowing: 6 dB}
    edge: {speed: 4 GHz, cores: 2}
    uplink: {rate: 100 Mbps, latency: 20 ms}
cloud: {speed: 10 GHz, cores: 1}
mec_links: {layout: mesh, rate: 1 Gbps, latency: 1 ms}
devices:
  count: 1600
  speed: 1 GHz
  energy: 1 nJ/cycle
  positions: {random: [300 m, 300 m]}
workloads:
  - name: w
    arrivals: {at: [0 s]}
    deadline: 1 s
    task: {size: {uniform: [100 kB, 500 kB]}, work: {uniform: [300 Mcycles, 1.2 Gcycles]}, result: 20 kB}
policies: [{name: split, local: 0.1, edge: 0.6, cloud: 0.3}]

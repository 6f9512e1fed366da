# Devices move for about 300 handover intervals between their tasks.
duration: 1800 s
cells:
  - count: 100
    positions: {grid: 300 m}
    radio: {bandwidth: 40 MHz, latency: 2 ms, shadowing: 6 dB}
    edge: {speed: 4 GHz, cores: 2}
    uplink: {rate: 100 Mbps, latency: 20 ms}
cloud: {speed: 10 GHz, cores: 100}
mec_links: {layout: mesh, rate: 1 Gbps, latency: 1 ms}
devices:
  count: 2000
  speed: 1 GHz
  energy: 1 nJ/cycle
  positions: {random: [3000 m, 3000 m]}
  movement: {random_waypoint: {speed: {uniform: [3 km/h, 50 km/h]}}}
workloads:
  - name: w
    arrivals: {poisson: 0.00333/s}
    deadline: 1 s
    task: {size: {uniform: [100 kB, 500 kB]}, work: {uniform: [300 Mcycles, 1.2 Gcycles]}, result: 20 kB}
policies: [edge]

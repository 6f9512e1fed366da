# Pedestrians and cars in one square kilometre. Radio rates decrease with distance, and after a handover results are
# routed to the device's new base station.
duration: 300 s
replications: 3
cells:
  - count: 9
    positions: {grid: 400 m}
    radio: {bandwidth: 40 MHz, latency: 2 ms, shadowing: 4 dB}
    edge: {speed: 8 GHz, cores: 8, energy: 1 nJ/cycle}
mec_links: {rate: 1 Gbps, latency: 1 ms}
devices:
  count: 600
  speed: 1.5 GHz
  speed_levels: [500 MHz, 1 GHz, 1.5 GHz]
  capacitance: 1e-27
  positions: {random: [800 m, 800 m]}
  movement: {random_waypoint: {speed: {uniform: [3 km/h, 50 km/h]}, pause: {exponential: 10 s}}}
workloads:
  - name: frame
    arrivals: {poisson: 0.2/s}
    deadline: 600 ms
    task: {size: {uniform: [100 kB, 500 kB]}, work: {uniform: [300 Mcycles, 1.2 Gcycles]}, result: 20 kB}
policies: [local, edge, greedy]

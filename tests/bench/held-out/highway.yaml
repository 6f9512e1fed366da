# Cars on a road with four roadside units detect objects. Rates depend on distance, and late results are dropped.
duration: 60 s
cells:
  - count: 4
    positions: {grid: 300 m}
    radio: {bandwidth: 10 MHz, latency: 3 ms, shadowing: 6 dB}
    edge: {speed: 9 GHz, cores: 2, energy: 1.5 nJ/cycle}
    uplink: {rate: 200 Mbps, latency: 25 ms, energy: 50 nJ/bit}
mec_links: {rate: 1 Gbps, latency: 1 ms}
cloud: {speed: 25 GHz, energy: 2.5 nJ/cycle, sharing: none}
devices:
  count: 80
  speed: 2 GHz
  energy: 1 nJ/cycle
  positions: {random: [300 m, 300 m]}
  movement: {random_waypoint: {speed: {uniform: [50 km/h, 110 km/h]}}}
workloads:
  - name: detection
    arrivals: {poisson: 1.5/s}
    deadline: {uniform: [120 ms, 300 ms]}
    on_deadline: drop
    task: {size: {uniform: [200 kB, 700 kB]}, work: {uniform: [400 Mcycles, 1.4 Gcycles]}, result: 5 kB}
replications: 3
policies: [marginal-cost, hierarchical]

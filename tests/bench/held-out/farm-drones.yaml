# Survey drones scale their CPU speed, and only their own energy counts. The backhaul is a slow satellite link, and
# the server fails now and then.
duration: 1200 s
objective: {deadline: 1, energy: 0.7, energy_scope: device}
cells:
  - count: 2
    devices: {count: 10, speed: 2 GHz, min_speed: 400 MHz, capacitance: 1e-27}
    radio: {rate: 40 Mbps, latency: 10 ms, energy: 100 nJ/bit}
    edge: {speed: 5 GHz, queue_limit: 4}
    uplink: {rate: 10 Mbps, latency: 300 ms}
cloud: {speed: 20 GHz, sharing: none}
faults:
  - {node: edge0, mean_time_to_failure: 200 s, mean_time_to_repair: 15 s}
workloads:
  - name: tile
    arrivals: {poisson: 0.2/s}
    deadline: {uniform: [1.5 s, 4 s]}
    task: {size: {lognormal: [3 MB, 1.5 MB]}, work: 220 cycles/bit, result: 30 kB}
replications: 3
policies: [marginal-cost, hierarchical]

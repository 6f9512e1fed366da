# Robots localize from lidar scans five times a second. The server shares its cores, and there is no cloud.
duration: 60 s
cells:
  - count: 2
    devices: {count: 14, speed: 1.6 GHz, energy: 0.9 nJ/cycle}
    radio: {rate: 200 Mbps, latency: 3 ms, energy: 30 nJ/bit}
    edge: {speed: 3.2 GHz, cores: 4, sharing: fair, energy: 1.2 nJ/cycle}
workloads:
  - name: scan
    arrivals: {periodic: 200 ms, jitter: 40 ms}
    deadline: 150 ms
    task: {size: {uniform: [100 kB, 400 kB]}, work: {lognormal: [350 Mcycles, 160 Mcycles]}, result: 2 kB}
replications: 3
policies: [marginal-cost, hierarchical]

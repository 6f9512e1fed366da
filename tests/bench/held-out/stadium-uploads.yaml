# Spectators' phones transcode clips and enhance photos. Nothing has a deadline, so delay and energy count.
duration: 600 s
objective: {delay: 1, energy: 0.5}
cells:
  - count: 2
    devices: {count: 60, speed: 2 GHz, energy: 1 nJ/cycle}
    radio: {rate: 150 Mbps, latency: 8 ms, energy: 60 nJ/bit}
    edge: {speed: 6 GHz, cores: 3, energy: 0.4 nJ/cycle}
    uplink: {rate: 60 Mbps, latency: 25 ms, energy: 20 nJ/bit}
cloud: {speed: 10 GHz, energy: 0.5 nJ/cycle, sharing: none}
workloads:
  - name: clip
    arrivals: {poisson: 0.012/s}
    task: {size: {lognormal: [15 MB, 10 MB]}, work: 200 cycles/bit, result: 500 kB}
  - name: photo
    arrivals: {poisson: 0.05/s}
    task: {size: {uniform: [1 MB, 4 MB]}, work: {exponential: 2 Gcycles}, result: 300 kB}
replications: 3
policies: [marginal-cost, hierarchical]
